"""An error reply with a code, by which programs and the web page tell its cause."""

import json
from collections.abc import Mapping

from fastapi import HTTPException

from inkread.service.messages import Failure

CODE_HEADER, VALUES_HEADER = "Inkread-Error", "Inkread-Error-Values"
LONGEST_VALUE = 100  # characters; proxies limit the size of headers


class Refusal(HTTPException):
    """The code goes into headers, so that the body is `{"detail": ...}` as in every error."""

    def __init__(self, failure: Failure, headers: Mapping[str, str] | None = None) -> None:
        self.code = code = failure.code
        self.values = {
            name: value[:LONGEST_VALUE] if isinstance(value, str) else value
            for name, value in failure.values.items()
        }
        coded = {CODE_HEADER: code, VALUES_HEADER: json.dumps(self.values)} if code else {}
        super().__init__(failure.status, failure.detail, {**coded, **(headers or {})})
