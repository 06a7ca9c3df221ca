# `tieout init` reads this, and writes the rules.
sources:
  old:
    engine: mysql
    host: {env: OLD_HOST}
    port: {env: OLD_PORT}
    user: {env: OLD_USER}
    password: {env: OLD_PASSWORD}
    database: tieout_example_migration
  new:
    engine: postgres
    host: {env: NEW_HOST}
    port: {env: NEW_PORT}
    user: {env: NEW_USER}
    password: {env: NEW_PASSWORD}
    database: tieout_example_migration
