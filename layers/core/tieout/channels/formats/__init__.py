"""Ready request bodies for HTTP destinations. A format is a module here that defines `FORMAT`, and its name below."""

FORMAT_NAMES = ("chatwork", "dingtalk", "discord", "pagerduty", "teams", "wecom")
