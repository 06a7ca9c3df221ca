"""`tieout tokens`."""

from argparse import ArgumentParser, Namespace
from shlex import quote

from tieout_cli.aws_stack import add_stack_option, aws_client, new_admin_token, reporting_aws_errors, stack_outputs
from tieout_cli.client import Client
from tieout_cli.listing import print_items
from tieout_cli.subcommands import Actions, report, run_action


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    first = actions.add("bootstrap", "make an admin token for all projects, with AWS credentials", None)
    first.add_argument("--name", default="admin")
    add_stack_option(first)
    create = actions.add("create", "make a token for the project; `--project '*'` for all", _create, "name")
    create.add_argument("--role", required=True, choices=["viewer", "editor", "admin", "emitter"])
    actions.add("list", "list them", _list)
    actions.add("revoke", "revoke one", _revoke, "id")


def run(args: Namespace) -> int:
    if args.action:
        return run_action(args)
    with reporting_aws_errors():
        outputs = stack_outputs(args.stack)
        token = new_admin_token(aws_client("lambda"), outputs, args.name)
    return report(
        args,
        {"url": outputs["Url"], "token": token},
        f"export TIEOUT_URL={quote(outputs['Url'])}\nexport TIEOUT_TOKEN={token}",
    )


def _create(client: Client, args: Namespace) -> int:
    made = client.post("/v1", "tokens", name=args.name, project=client.project, role=args.role)
    return report(args, made, made["token"])


def _list(client: Client, args: Namespace) -> int:
    return print_items(args, client.every("/v1", "tokens"), ["id", "name", "project", "role", "created_at"])


def _revoke(client: Client, args: Namespace) -> int:
    client.call("DELETE", "/v1", "tokens", args.id)
    return report(args, {"revoked": args.id}, "Revoked.")
