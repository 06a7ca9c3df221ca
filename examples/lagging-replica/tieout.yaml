project: replica

sources:
  primary:
    engine: mysql
    host: {env: PRIMARY_HOST}
    port: {env: PRIMARY_PORT}
    user: {env: PRIMARY_USER}
    password: {env: PRIMARY_PASSWORD}
    database: tieout_example_replica
  replica:
    engine: mysql
    host: {env: REPLICA_HOST}
    port: {env: REPLICA_PORT}
    user: {env: REPLICA_USER}
    password: {env: REPLICA_PASSWORD}
    database: tieout_example_replica

destinations:
  chat: {type: slack, url: {env: CHAT_URL}}

rules:
  orders_copied:
    source:
      use: primary
      sql: &orders SELECT id, amount FROM orders WHERE created_at >= '${start}' AND created_at < '${end}'
    target: {use: replica, sql: *orders}
    dimensions: [id]
    metrics: [amount]
    trigger: {every_minutes: 2}
    delay_minutes: 1                        # covers the usual lag
    recheck: {times: 3, after_minutes: 1}   # covers a stall
    alert: {to: [chat]}
