"""The form of a saved object, or of a new one."""

from collections.abc import Callable
from typing import Any

from tieout.channels.delivery import DeliveryView

from ..editing import Saved
from ..problem import ApiError
from ..route import Route
from ..routes.test_send import send_unsaved
from .forms.form import Form
from .forms.groups import Document, Group
from .sessions import Note
from .visit import Visit
from .visitor import Answer


class ObjectForm(Form):
    def __init__(self, visit: Visit, group: Group, saved: Document, preset: Document | None = None) -> None:
        super().__init__(visit, group, preset or own_fields(saved))
        self.saved = saved
        # The version that the person began from, however often the form has been shown since.
        self.version = visit.posted["version"] if self.was_posted else str(saved.get("version", ""))

    @property
    def is_overtaken(self) -> bool:
        return bool(self.saved) and self.version != str(self.saved["version"])

    def save(self, route: Route, then: Callable[[Any], str]) -> Answer:
        """The button that saves over someone else's change names the version that it was shown."""
        visit = self.visit
        saved = visit.call(route, {**self.document(), "version": visit.posted.argument or self.version or None})
        notes = [
            visit.good("saved_many", count=len(saved["items"]))
            if "items" in saved
            else visit.good("saved", name=saved["name"])
        ]
        if saved.get("verified") is False:
            notes.append(Note("warning", visit.say("confirm_first")))
        return visit.done(*notes, *_warnings(visit, saved["warnings"]), then=then(saved))


def _warnings(visit: Visit, messages: list[str]) -> list[Note]:
    return [Note("warning", visit.say.problem(each)) for each in messages]


def own_fields(shown: Document) -> Document:
    return {name: value for name, value in shown.items() if name not in Saved.model_fields}


def send_test(form: Form, kind: str) -> None:
    """Sends the message as it stands in the form, and puts the channels' answers beside the button."""
    visit, name = form.visit, form.visit.posted.argument
    control = form.control(name)
    fields = (control and control.field.dump(control.state, name)) or {}
    audience, notes = fields.get("to", []), form.notes.setdefault(name, [])
    for destination in filter(None, (each.get("destination") for each in audience)):
        try:
            sent = visit.call(
                send_unsaved, {"destination": destination, "message": fields.get("message"), "kind": kind}
            )
            notes += [outcome_of(visit, sent), *_warnings(visit, sent.warnings)]
        except Exception as error:
            if (refusal := ApiError.of(error)).status == 403:
                raise
            notes.append(Note("bad", f"{destination}: {visit.say.problem(refusal.detail)}"))
    if not audience:
        notes.append(Note("warning", visit.say("test_needs_destination")))
    if any("destination" not in each for each in audience):
        notes.append(Note("warning", visit.say("test_people_after_saving")))


def outcome_of(visit: Visit, delivery: DeliveryView) -> Note:
    text = f"{delivery.destination or delivery.user}: {visit.say.word(delivery.status)}"
    return Note("good" if delivery.status == "delivered" else "bad", " · ".join(filter(None, [text, delivery.detail])))
