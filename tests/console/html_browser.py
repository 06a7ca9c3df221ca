"""A browser with no script, on `world`: it keeps cookies, follows redirects and posts the forms that a page has."""

from base64 import b64encode
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

_VOID = {"input", "meta", "link", "img", "br"}


@dataclass(eq=False)
class Element:
    tag: str
    attrs: dict
    parent: "Element | None" = None
    children: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(each if isinstance(each, str) else each.text for each in self.children)

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def all(self, *tags, **attrs):
        return [
            each for each in self.walk() if each.tag in (tags or [each.tag]) and attrs.items() <= each.attrs.items()
        ]


class _Parser(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.root = self.current = Element("", {})
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.current.children.append(element := Element(tag, dict(attrs), self.current))
        if tag not in _VOID:
            self.current = element

    def handle_endtag(self, tag):
        opened = self.current
        while opened and opened.tag != tag:
            opened = opened.parent
        self.current = opened.parent if opened else self.current

    def handle_data(self, data):
        self.current.children.append(data)


def _values_in(form):
    values = {}
    for each in form.all("input", "select", "textarea"):
        if each.tag == "textarea":
            value = each.text.removeprefix("\n").replace("\n", "\r\n")
        elif each.tag == "select":
            options = each.all("option")
            value = next((one for one in options if "selected" in one.attrs), options[0]).attrs["value"]
        elif each.attrs.get("type") in ("checkbox", "radio"):
            value = each.attrs.get("value", "on") if "checked" in each.attrs else None
        else:
            value = each.attrs.get("value", "")
        if "name" in each.attrs:
            values.setdefault(each.attrs["name"], []).extend([] if value is None else [value])
    return values


class HtmlBrowser:
    def __init__(self, world):
        self.world, self.cookies, self.set_cookies = world, {}, []

    def sign_in(self, token=None):
        link = self.world.api("POST", "/v1/sign-in-links", {"project": "shop"}, token=token)["url"]
        return self.open(link).press("sign-in")

    def open(self, path, form=None, headers=None):
        """A path that does not start with "/" is inside the project `shop`."""
        path = path.removeprefix(self.world.services().deployment.url)
        root = urlsplit(self.world.services().deployment.url).path
        self.path = path.removeprefix(root) if path.startswith("/") else f"/console/shop/{path}".rstrip("/")
        url = urlsplit(self.path)
        event = {
            "version": "2.0",
            "rawPath": unquote(url.path),
            "queryStringParameters": dict(parse_qsl(url.query)),
            "headers": headers or {},
            "cookies": [f"{name}={value}" for name, value in self.cookies.items()],
            "requestContext": {"http": {"method": "GET" if form is None else "POST"}, "stage": "$default"},
            "body": b64encode(urlencode(form or {}, doseq=True).encode()).decode(),
            "isBase64Encoded": True,
        }
        answer = self.world.invoke("api", event)
        self.set_cookies += answer["cookies"]
        self.cookies |= dict(each.partition(";")[0].split("=", 1) for each in answer["cookies"])
        self.status, self.html = answer["statusCode"], answer["body"]
        self.headers = {name.lower(): value for name, value in answer["headers"].items()}
        if self.status == 303 and self.headers["location"].startswith("/"):
            assert self.headers["location"].startswith(root)
            return self.open(self.headers["location"])
        self.page = _Parser(self.html).root
        return self

    def press(self, do, typed=None):
        """Posts the form of the button with that value, or of the page's only button."""
        form = self.page.all("button", **({"value": do} if do else {}))[0]
        while form.tag != "form":
            form = form.parent
        values = _values_in(form)
        assert (typed or {}).keys() <= values.keys(), f"the form has only {list(values)}"
        return self.open(form.attrs.get("action", self.path), {**values, **(typed or {}), "do": do})

    def post(self, path, **fields):
        """With the session's own CSRF token, whether or not the page offers such a form."""
        csrf = self.open("/console/_projects").page.all("input", name="csrf")[0].attrs["value"]
        return self.open(path, {"csrf": csrf, **fields})

    @property
    def text(self):
        return " ".join(self.page.all("main")[0].text.split())

    def value(self, name):
        return _values_in(self.page)[name]

    def errors_at(self, name):
        (control,) = self.page.all(name=name, **{"aria-invalid": "true"})
        return self.page.all(id=control.attrs["aria-describedby"])[0].text

    def links(self):
        return [each.attrs["href"] for each in self.page.all("a")]
