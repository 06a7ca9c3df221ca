"""The `to` of an alert or notification, as users write it."""

from typing import Annotated, Any, Self

from pydantic import Field, GetJsonSchemaHandler, SerializerFunctionWrapHandler, model_serializer, model_validator

from tieout.config.fields import Name, OneOrMore, Spec
from tieout.config.problems import InvalidInput
from tieout.people.user import Via


class Addressee(Spec):
    """A destination (a bare name), a user or a rota. A person with no `via` is written to by email and Feishu."""

    destination: Name | None = None
    user: Name | None = None
    on_call: Name | None = None
    via: Annotated[list[Via], OneOrMore, Field(max_length=4)] = []

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, data: Any) -> Any:
        return {"destination": data} if isinstance(data, str | int) else data

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        if [self.destination, self.user, self.on_call].count(None) != 2:
            raise ValueError("must be a destination's name, {user: NAME} or {on_call: NAME}")
        if self.destination and self.via:
            raise InvalidInput.at("via", message="is for users and rotas")
        return self

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"anyOf": [{"type": "string"}, handler(schema)]}

    @model_serializer(mode="wrap")
    def _keep_shorthand(self, as_mapping: SerializerFunctionWrapHandler) -> Any:
        return self.destination or as_mapping(self)


DEFAULT_VIA: tuple[Via, ...] = ("email", "feishu")
Audience = Annotated[list[Addressee], OneOrMore, Field(max_length=50)]
