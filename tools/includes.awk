# Checks that includes point one way: tools -> transports -> actors -> config, and that an actor
# knows another only through actors/interfaces.

BEGIN {
  FS = "\""
  rank["config"] = 1; rank["actors"] = 2; rank["transports"] = 3; rank["tools"] = 4; rank["tests"] = 5
  # The folders under actors/ that are libraries for every actor.
  split("interfaces protocol runtime schema storage", names, " ")
  for (i in names) common[names[i]] = 1
}

# The audit log's file format is a library with no actor in it, and a supervisor must be able to
# start the actors that it owns.
function excepted() {
  return $2 ~ /^actors\/audit\/journal\// ||
    FILENAME == "actors/fleet/supervisor.cpp" && $2 == "actors/breaker/breaker.hpp"
}

function refuse(why) {
  printf "%s:%d: includes %s: %s\n", FILENAME, FNR, $2, why
  failed = 1
}

/^#include "/ {
  split(FILENAME, from, "/")
  split($2, to, "/")
  if ($2 ~ /\.\./)
    refuse("name it from the top of the checkout")
  else if (rank[to[1]] > rank[from[1]])
    refuse(to[1] "/ is above " from[1] "/")
  else if (from[1] == "actors" && to[1] == "actors" && from[2] != to[2] && !(to[2] in common) && !excepted())
    refuse("an actor knows another only through actors/interfaces")
}

END { exit failed }
