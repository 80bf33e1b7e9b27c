"""The tables that `schema` builds. Columns hold what is looked up, and the value itself is JSON."""

from sqlmodel import Field, SQLModel


class EnvironmentRow(SQLModel, table=True):
    __tablename__ = "environment"
    digest: str = Field(primary_key=True)
    body: str


class AttemptRow(SQLModel, table=True):
    __tablename__ = "attempt"
    digest: str = Field(primary_key=True)
    run: str = Field(index=True)
    code: str = Field(index=True)
    environment: str
    imported: bool
    body: str


class PlacementRow(SQLModel, table=True):
    __tablename__ = "placement"
    slot: str = Field(primary_key=True)
    code: str = Field(index=True)
    body: str


class ReleaseListRow(SQLModel, table=True):
    __tablename__ = "release_list"
    package: str = Field(primary_key=True)
    source: str = Field(primary_key=True)
    body: str


class NoteRow(SQLModel, table=True):
    """Anything else worth keeping under a key, such as a resolved plan."""

    __tablename__ = "note"
    kind: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    body: str
