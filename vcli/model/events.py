"""What is told about a request while it is made."""

from typing import Literal, NotRequired, TypedDict


class AnyEvent(TypedDict):
    subtask: NotRequired[int]  # the number of the child agent that it comes from


class RequestEvent(AnyEvent):
    type: Literal["request"]
    model: str


class TextEvent(AnyEvent):
    type: Literal["text"]
    text: str


class RetryEvent(AnyEvent):
    type: Literal["retry"]
    message: str
    seconds: float


class NoticeEvent(AnyEvent):
    type: Literal["notice"]
    message: str


ModelEvent = RequestEvent | TextEvent | RetryEvent | NoticeEvent
