"""Choosing and creating projects, their settings, and signing out."""

from tieout.config.fields import ProjectName
from tieout.config.problems import InvalidInput, reporting_problems
from tieout.config.project import parse_name

from ...routes.projects import delete_project, put_project
from ..forms.form import Form
from ..forms.objects import NEW_PROJECT, SETTINGS
from ..object_form import ObjectForm, send_test
from ..page import Page, page
from ..sessions import end_session
from ..visit import Visit
from ..visitor import Answer


def _go_to_only_project(visit: Visit) -> Answer:
    names = list(visit.projects) if visit.reaches_all else [visit.principal.scope]
    return visit.redirect(visit.url(project=names[0]) if len(names) == 1 else f"{visit.root}/console/_projects")


def _list_projects(visit: Visit) -> Answer:
    return visit.render("projects.html", form=Form(visit, NEW_PROJECT, {"name": visit.query.get("name")}))


Page(_go_to_only_project, "")
projects = Page(_list_projects, "/_projects")


@projects.action("create")
def create(visit: Visit) -> Answer:
    fields = Form(visit, NEW_PROJECT).document()
    with reporting_problems("name"):
        name = parse_name(fields.pop("name", ""), ProjectName)
    if name in visit.projects:
        raise InvalidInput.at("name", message=f"a project named '{name}' exists already")
    visit.call(put_project, fields, project=name)
    return visit.done(visit.good("saved", name=name), then=visit.url(project=name))


@projects.action("sign-out")
def sign_out(visit: Visit) -> Answer:
    end_session(visit.services, visit.session)
    visit.set_cookie("session", "", None)
    return visit.redirect(f"{visit.root}/sign-in")


def _settings_form(visit: Visit) -> ObjectForm:
    return ObjectForm(visit, SETTINGS, visit.settings)


@page("settings")
def settings(visit: Visit) -> Answer:
    return visit.render("settings.html", form=_settings_form(visit))


@settings.action("save")
def save_settings(visit: Visit) -> Answer:
    return _settings_form(visit).save(put_project, lambda saved: visit.url("settings"))


@settings.action("test")
def test_default_alert(visit: Visit) -> Answer:
    send_test(form := _settings_form(visit), "rule")
    return visit.render("settings.html", form=form)


@settings.action("delete")
def delete(visit: Visit) -> Answer:
    visit.call(delete_project)
    return visit.done(visit.good("deleted", name=visit.project), then=f"{visit.root}/console/_projects")
