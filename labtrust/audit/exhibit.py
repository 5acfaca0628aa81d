"""A small picture of one bundle, for the report."""

from pydantic import BaseModel


class Exhibit(BaseModel):
    bundle: str
