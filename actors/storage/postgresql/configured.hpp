#pragma once

#include "actors/storage/postgresql/postgresql.hpp"
#include "config/secrets/secrets.hpp"

namespace graph_os::storage {

/// The engine of GRAPH_SERVICE_ENDPOINTS, with the password of GRAPH_SERVICE_PASSWORD_REF.
inline expected<engine_ptr> postgresql_engine(const config::settings& values,
                                              const config::secrets_ptr& secrets) {
  password_source password;
  if (!values.graph_service_password_ref.empty())
    password = [secrets, reference = values.graph_service_password_ref] {
      return secrets->resolve(reference);
    };
  return postgresql_engine(values.graph_service_endpoints, std::move(password))
      .transform_error(
          [](const error& cause) { return error{"GRAPH_SERVICE_ENDPOINTS: " + cause.message}; });
}

} // namespace graph_os::storage
