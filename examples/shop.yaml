# A whole project. Try it with `tieout check examples/shop.yaml`, or save it with `tieout apply examples/shop.yaml`.
project: shop
timezone: Asia/Tokyo

sources:
  orders:
    engine: mysql
    host: orders.example.com
    user: reader
    password: {env: ORDERS_PASSWORD}
    database: shop
  warehouse:
    engine: starrocks
    host: warehouse.example.com
    user: reader
    password: {env: WAREHOUSE_PASSWORD}
    database: marts

destinations:
  data_alerts: {type: slack, url: {env: SLACK_URL}}
  finance: {type: email, address: finance@example.com}
  scheduler:
    type: http
    url: https://scheduler.example.com/hooks/tieout
    headers: [{name: Authorization, value: {env: HOOK_TOKEN}, masked: true}]

users:
  primary: {email: primary@example.com, phone: "+15555550100"}
  backup: {email: backup@example.com, phone: "+15555550101"}
on_call:
  data: {users: [primary, backup], every: week, starts: 2027-01-04 09:00}

jobs:
  load_orders:
    match: {glue: load-orders}
    notifications:
      - {when: failed, to: scheduler, message: '{"run": "{{ JOB_ID }}", "error": "{{ JOB_ERROR }}"}'}
      - {when: elapsed, minutes: 30, to: data_alerts}
      - {when: missing, by: "0 6 * * *", to: [data_alerts, finance]}

rules:
  daily_orders:
    description: Orders and revenue by region (地域別の売上)
    source:
      use: orders
      sql: |
        SELECT region, COUNT(*) AS orders, SUM(amount) AS amount
        FROM orders WHERE order_date = '${DATE}' GROUP BY region
    target:
      use: warehouse
      sql: SELECT area, orders, revenue FROM daily_sales WHERE dt = '${date}'
    dimensions: [{source: region, target: area}]
    metrics:
      - orders
      - {source: amount, target: revenue, abs_diff_over: 0.01}
    trigger: {jobs: [load_orders], strength: strong, pass_after_minutes: 30}
    alert:
      to: [data_alerts, {on_call: data, via: [sms]}]
      times: until_ack
      every_minutes: 30
      quiet_hours: [22:00-07:00]

  row_counts:
    for_each: {table: [customers, refunds]}
    source: {use: orders, sql: "SELECT COUNT(*) AS n FROM ${table}"}
    target: {use: warehouse, sql: "SELECT COUNT(*) AS n FROM ${table}"}
    metrics: all
    trigger: {daily_at: 06:00}
    alert: {to: [data_alerts]}
