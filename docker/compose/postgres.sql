-- graph-os owns its database and nothing else. The superuser is reached only from inside this container.
\getenv password DATABASE_PASSWORD
CREATE ROLE graph_os LOGIN PASSWORD :'password';
CREATE DATABASE graph_os OWNER graph_os;
ALTER ROLE postgres PASSWORD NULL;
