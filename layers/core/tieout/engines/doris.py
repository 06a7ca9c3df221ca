"""Apache Doris. Its LARGEINT cannot be told from text on the wire, so it meets numbers as text does."""

from tieout.engines.frontend import FrontendConnection, frontend_dialect

_STRICTNESS = ("check_overflow_for_decimal", "enable_strict_cast")


class DorisConnection(FrontendConnection):
    dialect = frontend_dialect(
        "SELECT @@version_comment",
        "|".join((*_STRICTNESS, "session_context", "default_order_by_limit", "dry_run_query", "skip_.*")),
    )

    def make_strict(self) -> None:
        for name in _STRICTNESS:
            self.set_if_known(name, True)
        self.set_if_known("default_order_by_limit", -1)  # a second way to cut a result short

    def tag_next_query(self, tag: str) -> bool:
        return self.set_if_known("session_context", f"trace_id:{tag}")
