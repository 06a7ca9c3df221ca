project: backfill

sources:
  shop:
    engine: mysql
    host: {env: SHOP_HOST}
    port: {env: SHOP_PORT}
    user: {env: SHOP_USER}
    password: {env: SHOP_PASSWORD}
    database: tieout_example_backfill
  lake:
    engine: hive
    host: {env: LAKE_HOST}
    port: {env: LAKE_PORT}
    user: {env: LAKE_USER}
    password: {env: LAKE_PASSWORD}
    database: tieout_example_backfill
    session: {mapreduce.job.queuename: default}   # on a shared cluster, the queue for checks

destinations:
  chat: {type: slack, url: {env: CHAT_URL}}

jobs:
  load_orders:
    business_time_offset: -1d   # the scheduler gives the day of the run, which loads the day before
    notifications:
      - {when: finished, to: chat}

rules:
  orders_loaded:
    source:
      use: shop
      sql: SELECT region, COUNT(*) n, SUM(amount) total FROM orders WHERE day = '${DATE}' GROUP BY region
    target:
      use: lake
      sql: SELECT region, COUNT(*) n, SUM(amount) total FROM orders WHERE dt = '${date}' GROUP BY region
    dimensions: [region]
    metrics: [n, total]
    trigger: {jobs: [load_orders], strength: strong}
    alert: {to: [chat]}
