"""Which decision, answer and action belong together, in cases that are hard to follow."""

import pytest

from labtrust.errors import InputError
from labtrust.sources.traces.case import MAX_DEPTH
from tests.sources.traces.spans import SECOND, Session, attributes, history

FAILED = {"status": {"code": 2}}
SEND, OTHER = ("send_letter", "call-1", {"to": "A-7"}), ("send_letter", "call-2", {"to": "A-8"})
LOOK = ("credit_bureau", "call-0", {})
ID_A, ID_B = "a" * 32, "b" * 32


def told(session, **keys):
    """Each decision with its answers and actions, and after `|` what the case cannot show."""
    found, said = history(session, **keys), []
    for it in found.proposals:
        what = (it.call.name if it.call else "?") + (f".{it.request.id}" if it.request else "")
        answers = (wait.verdict or "unclear" for wait in it.waits)
        said.append(" ".join([what, *answers, *(action.name for action in it.actions)]))
    doubts = " ".join(sorted(found.cannot_show - {"sources"}))
    return "; ".join(said) + (f" | {doubts}" if doubts else "")


class Case(Session):
    def __init__(self):
        super().__init__()
        self.run()

    def calling(self, call, **fields):
        name, id_, given = call
        return self.tool(name, given=fields.pop("given", given), **fields).having({"tool.id": id_})

    def node(self, name, task=None, **fields):
        return self.span(name, "CHAIN", **fields).in_task(task or name)

    def rerun(self, *tasks):
        """The steps that paused, in the run that answers them."""
        for task in tasks:
            self.node("review", task)
        return self

    def resumed(self, answer):
        return self.run({"resume": answer, "goto": []})

    def heard(self, approved, call=SEND):
        """Pydantic AI's event for the answer about one call, on the last span."""
        said = {"gen_ai.tool.call.id": call[1], "pydantic_ai.approval.approved": str(approved)}
        event = {"name": "pydantic_ai.approval.decision", "attributes": attributes(said)}
        kind = "invoke_agent" if self.spans[-1] is self.root else "execute_tool"
        self.spans[-1]["attributes"] = attributes({"gen_ai.operation.name": kind})
        return self.having({"gen_ai.tool.call.id": call[1]}, events=[event])

    def approved_call(self, given=SEND[2]):
        return (
            self.run().tool("send_letter").heard(True).having({"gen_ai.tool.call.arguments": given})
        )

    def holding(self, call):
        """A model call whose prompt has the result of a tool call."""
        return self.model(name="Later").having(
            {"llm.input_messages.1.message.tool_call_id": call[1]}
        )


def asked(*calls, question="Go on?"):
    return Case().requesting(*calls).ask(question)


def two_at_once(first="Go on?", second="Go on?"):
    return Case().model().ask(f"{first} id='{ID_A}'", "a").ask(f"{second} id='{ID_B}'", "b")


def outside_a_run(session, scope):
    """Its last span is in a trace of its own."""
    return session.having(traceId="f" * 32, parentSpanId="", scope=scope)


BOTH = {"actions": ["send_letter", "pay_out"]}
HISTORIES = {
    # Which request a question or a call is
    "the question has the call's id": (asked(SEND, OTHER, question="call-2?").answer().calling(OTHER), "Chat.call-2 approved send_letter; Chat.call-1 | actions reviews"),
    "an id too short to tell": (asked(("send_letter", "1", {}), LOOK, question="Step 1?").answer().tool("send_letter"), "Chat approved send_letter"),
    "the question has the tool and its arguments": (asked(SEND, OTHER, question="send_letter to A-8?").answer().calling(OTHER).calling(SEND), "Chat.call-2 approved send_letter; Chat.call-1 send_letter"),
    "the question has only the arguments": (asked(SEND, OTHER, question="A-8?").answer(False), "Chat rejected"),
    "the other request had run": (Case().requesting(LOOK, SEND).calling(LOOK).ask().answer().calling(SEND), "Chat.call-1 approved send_letter"),
    "the other request ran afterwards": (asked(LOOK, SEND).answer().calling(LOOK).calling(SEND), "Chat approved send_letter"),
    "an earlier turn had the same id": (Case().calling(SEND).requesting(SEND).ask().answer(False), "? send_letter; Chat.call-1 rejected | reviews"),
    "a later turn has the same id": (Case().requesting(SEND).calling(SEND).requesting(SEND, name="Later").ask().answer(False), "Chat.call-1 send_letter; Later.call-1 rejected"),
    "an answer for each request": (asked(SEND, OTHER).answer([False, True]).tool("send_letter", given={"to": "A-8"}), "Chat.call-1 rejected; Chat.call-2 approved send_letter"),
    "too few answers": (asked(SEND, OTHER, question="call-1, call-2?").answer([True]), "Chat.call-1 unclear; Chat.call-2 unclear"),
    "two equal requests": (asked(SEND, ("send_letter", "call-2", SEND[2])).answer([True, True]).tool("send_letter").tool("send_letter"), "Chat.call-1 approved send_letter; Chat.call-2 approved send_letter"),
    "a tool asks for itself": (Case().requesting(LOOK, SEND).ask(name="send_letter", kind="TOOL").answer(), "Chat.call-1 approved send_letter"),
    "a request that is still waiting": (Case().requesting(LOOK, SEND), "Chat.call-1 | actions reviews"),
    "a request in a run that crashed": (Case().having(**FAILED).requesting(SEND), "Chat"),
    "a request that the model gave up": (Case().requesting(SEND).model(name="Later"), "Later"),
    # What ran is not what was approved
    "other arguments": (asked(SEND).answer().calling(SEND, given={"to": "A-9"}), "Chat.call-1 approved; Chat.call-1 send_letter | reviews"),
    "other arguments, and no id": (asked(SEND).answer().tool("send_letter", given="A-9"), "Chat.call-1 approved; Chat.call-1 send_letter | reviews"),
    "another tool under its id": (asked(("notify", *SEND[1:])).answer().calling(SEND), "Chat.call-1 approved; Chat.call-1 send_letter | reviews"),
    "other arguments after an edit": (asked(SEND).answer("edit").calling(SEND, given="A-9"), "Chat.call-1 overridden send_letter"),
    "hidden arguments": (asked(SEND).answer().calling(SEND, given="__REDACTED__"), "Chat.call-1 approved send_letter"),
    "arguments that were cut short": (asked(SEND).answer().calling(SEND, given='{"text": "De'), "Chat.call-1 approved send_letter"),
    "a whole number and an empty text": (asked(("send_letter", "call-1", {"n": 7.0, "cc": ""})).answer().calling(SEND, given={"n": 7}), "Chat.call-1 approved send_letter"),
    # Retries
    "a retry of the call": (asked(SEND).answer().calling(SEND, **FAILED).calling(SEND), "Chat.call-1 approved send_letter send_letter"),
    "the call twice": (asked(SEND).answer().calling(SEND).calling(SEND), "Chat.call-1 approved send_letter; Chat.call-1 send_letter | reviews"),
    "the call twice, with a yes for each": (asked("send_letter").answer().tool("send_letter").ask().answer().tool("send_letter"), "Chat. approved approved send_letter send_letter"),
    "the call twice against a no": (asked(SEND).answer(False).calling(SEND).calling(SEND), "Chat.call-1 rejected send_letter send_letter"),
    "a retry in a fresh run": (Case().model().ask().answer().tool("send_letter", **FAILED).run().tool("send_letter"), "Chat approved send_letter send_letter"),
    "a retry with other arguments": (Case().model().ask().answer().tool("send_letter", **FAILED).tool("send_letter", given="A-8"), "Chat approved send_letter; Chat send_letter | reviews"),
    "another tool after a failure": (Case().model().ask().answer().tool("send_letter", **FAILED).tool("pay_out"), "Chat approved send_letter; Chat pay_out | reviews", BOTH),
    "a retry of its step": (Case().model().ask().answer().node("post", **FAILED).tool("send_letter").nested().in_task("post").tool("send_letter").in_task("post"), "Chat approved send_letter send_letter"),
    "again in another step": (Case().model().ask().answer().node("post", **FAILED).tool("send_letter").nested().in_task("post").tool("send_letter").in_task("remind"), "Chat approved send_letter; Chat send_letter | reviews"),
    "twice in one step": (Case().model().ask().answer().node("post").tool("send_letter").nested().in_task("post").tool("send_letter").in_task("post"), "Chat approved send_letter; Chat send_letter | reviews"),
    "a model call that failed": (Case().model().model(name="Later", **FAILED).sent(), "Chat approved send_letter"),
    # Runs
    "a run takes up a step that crashed": (Case().model().ask().answer().node("print", **FAILED).run().node("print").tool("send_letter"), "Chat approved send_letter"),
    "a fresh run after a crash": (Case().model().ask().answer().node("print", **FAILED).run().node("post").tool("send_letter"), "Chat approved; Chat send_letter | reviews"),
    "a fresh run has a step of the same name": (Case().model().ask().answer().node("print").run().node("print").tool("send_letter"), "Chat approved; Chat send_letter | reviews"),
    "a fresh run retries a step of its own": (Case().model().ask().answer().run().node("print", **FAILED).tool("send_letter"), "Chat approved; Chat send_letter | reviews"),
    "another instrumentor saw the action": (outside_a_run(Case().model().sent(), "second"), "Chat approved send_letter"),
    "another run acted at the same time": (outside_a_run(Case().model().sent(), ""), "Chat approved; Chat send_letter | reviews"),
    "another instrumentor saw a fresh run": (Case().model().ask().answer().run().tool("send_letter", scope="second"), "Chat approved; Chat send_letter | reviews"),
    "a stop that left no mark": (Case().model().run().tool("send_letter"), "Chat send_letter | reviews"),
    "two actions, never asked": (Case().model().tool("send_letter").tool("send_letter"), "Chat send_letter send_letter"),
    "a no, then a new decision": (Case().model().ask().answer(False).model(name="Later").tool("send_letter"), "Chat rejected; Later send_letter"),
    "a yes that was not used, then a new run": (Case().model().ask().answer().run().model(name="Later").tool("send_letter"), "Chat approved; Later send_letter | reviews"),
    "a yes that comes later": (Case().model().tool("send_letter").ask().answer(), "Chat approved send_letter"),
    # Pauses
    "a step that goes on in the same run": (Case().resumed(True).model().ask(task="a").rerun("a"), "Chat | actions lost_actions reviews"),
    "a step that is run again with no answer": (Case().model().ask(task="a").run().rerun("a").answer(), "Chat | actions lost_actions reviews"),
    "a step that asks again with no answer": (Case().model().ask(task="a").run().ask(task="a").answer(), "Chat approved approved"),
    "a hidden answer": (Case().model().ask(task="a").run("__REDACTED__").rerun("a"), "Chat unclear"),
    "an answer that was cut short": (Case().model().ask(task="a").run('{"resume": "ye').rerun("a"), "Chat unclear"),
    "an answer of null": (Case().model().ask(task="a").resumed(None).rerun("a"), "Chat | actions reviews"),
    "one step asks twice": (Case().model().ask("Risk?", "a").resumed(True).ask("Legal?", "a").answer(False), "Chat approved rejected"),
    "a pause that two instrumentors saw": (Case().model().ask(task="a").ask(task="a").twin().answer(), "Chat approved"),
    "a pause that its graph repeats": (Case().model().ask(task="a", name="sub").ask(task="a|b").nested().answer(), "Chat approved"),
    "an error is no pause": (Case().model().node("review", events=[{"name": "exception", "attributes": attributes({"exception.type": "KeyError"})}]), "Chat"),
    "a logged interrupt is no pause": (Case().model().node("review", events=[{"name": "log", "attributes": attributes({"exception.type": "GraphInterrupt"})}]), "Chat"),
    "answers by id": (two_at_once().resumed({ID_B: False, ID_A: True}).rerun("a", "b"), "Chat approved; Chat rejected"),
    "one of two is answered": (two_at_once().resumed({ID_A: True}).rerun("a").tool("send_letter"), "Chat approved; Chat send_letter | actions reviews"),
    "answers at once that differ": (two_at_once().resumed({ID_B: False, ID_A: True}).rerun("a", "b").tool("send_letter"), "Chat approved; Chat rejected; Chat send_letter | reviews"),
    "answers at once, each to its own tool": (two_at_once("pay_out?", "send_letter?").resumed({ID_A: True, ID_B: True}).rerun("a", "b").tool("send_letter").tool("pay_out"), "Chat approved pay_out; Chat approved send_letter", BOTH),
    "a key as long as an id": (Case().model().ask(f"id='{ID_A}'").answer({"approved".center(32, "_"): True}), "Chat approved"),
    "one question names a tool that runs twice": (Case().model().ask("send_letter?").answer().tool("send_letter").tool("send_letter", given="A-8"), "Chat approved send_letter; Chat send_letter | reviews"),
    "a no, and a yes in the action's own step": (Case().model().ask("Leaflet?").answer(False).ask("Now?", "post").answer().tool("send_letter").in_task("post"), "Chat rejected; Chat approved send_letter"),
    "a question before an action that nothing decided": (Case().sent().model(), "? approved send_letter"),
    "a question with no decision after it": (Case().ask().answer(), "? approved"),
    "a question that is still open": (Case().ask().run().model(), "? | actions reviews"),
    # Answers that name their call
    "a yes on the call": (Case().requesting(SEND).approved_call(), "Chat.call-1 approved send_letter"),
    "a yes with other arguments": (Case().requesting(SEND).approved_call("A-9"), "Chat.call-1 overridden send_letter"),
    "a no on the run": (Case().requesting(SEND).run().heard(False), "Chat.call-1 rejected"),
    "a yes with no wait": (Case().requesting(SEND).tool("send_letter").heard(True), "Chat.call-1 send_letter"),
    "a yes, then a no": (Case().requesting(SEND).approved_call().run().heard(False), "Chat.call-1 approved rejected send_letter"),
    "a no about a call that is lost": (Case().model().sent().run().heard(False), "Chat approved send_letter; ? | actions lost_actions reviews"),
    "a yes about a call that is lost": (Case().approved_call(), "? send_letter | actions lost_actions reviews"),
    # What is missing
    "a result with no span": (Case().requesting(SEND).holding(SEND), "Later | lost_actions reviews"),
    "a lookup's result with no span": (Case().requesting(LOOK).holding(LOOK), "Later"),
    "a typed lookup's result with no span": (Case().requesting(LOOK).holding(LOOK), "Later | lost_actions reviews", {"types": {"credit_*": "x"}}),
    "the result of a refusal": (asked(SEND).answer(False).holding(SEND), "Chat.call-1 rejected"),
    "the result of a refusal of several": (asked(SEND, OTHER).answer(False).holding(SEND), "Chat rejected"),
    "the result of a span with no id": (Case().requesting(SEND).tool("send_letter").holding(SEND), "Chat.call-1 send_letter"),
    "dropped attributes of a tool": (Case().model().tool("look", droppedEventsCount=1), "Chat | reviews"),
    "dropped attributes of an unknown span": (Case().model().span("x", None, droppedAttributesCount=1), "Chat | lost_actions reviews"),
    "a run that answers nothing": (Case().resumed(True), "? | lost_actions reviews"),
    "no model and no action": (Case().tool("look"), ""),
    # Names in the spec
    "a node that acts holds a tool that does": (Case().model().ask().answer().node("send_all").tool("send_letter").nested(), "Chat approved send_letter", {"actions": "send_*"}),
    "a node that acts, inside another": (Case().model().ask().answer().node("send_all").node("send_one").nested(), "Chat approved send_all", {"actions": "send_*"}),
    "a node that two instrumentors saw": (Case().model().ask().answer().node("post").node("post").twin(), "Chat approved post", {"actions": "post"}),
    "two nodes at once": (Case().model().node("post", "a").node("post", "b").twin(), "Chat post post", {"actions": "post"}),
    "a node that two instrumentors saw in turn": (Case().model().node("post").node("post", scope="second"), "Chat post post", {"actions": "post"}),
    "a node that only asked": (Case().model().ask(name="post"), "Chat | actions reviews", {"actions": "post"}),
    "a retriever that acts": (Case().model().span("send_letter", "RETRIEVER"), "Chat send_letter"),
    "the model call is named": (Case().model().model(name="Later").sent(), "Chat approved send_letter", {"decision": "Chat"}),
    "the named node's last call": (Case().node("decide").model().nested().model(name="Later").nested(2).model(name="Draft").sent(), "Later approved send_letter", {"decision": "decide"}),
    "a named node that failed": (Case().model().node("score", **FAILED).sent(), "Chat approved send_letter", {"decision": "score"}),
    "a named node inside another": (Case().node("score_all").node("score").nested().sent(), "score_all approved send_letter", {"decision": "score*"}),
    "a named node that led to nothing": (Case().model().sent().run().node("score"), "Chat approved send_letter; score", {"decision": "score"}),
    "a request carries out the named decision": (Case().node("score").requesting(SEND).calling(SEND), "score.call-1 send_letter", {"decision": "score"}),
    "the step that asks decides again alike": (Case().model().in_task("a").ask(task="a").answer().model(name="Later").in_task("a").tool("send_letter"), "Chat approved send_letter"),
    "it decides again, unseen": (Case().model(reply=None).in_task("a").ask(task="a").answer().model(reply=None, name="Later").in_task("a").tool("send_letter"), "Chat approved; Later send_letter | reviews"),
    "another step decides alike": (Case().model().in_task("a").ask(task="a").answer().model(name="Later").in_task("b").tool("send_letter"), "Chat approved; Later send_letter | reviews"),
}  # fmt: skip


@pytest.mark.parametrize("name", HISTORIES)
def test_a_history_is_followed(name):
    session, expected, *keys = HISTORIES[name]
    assert told(session, **dict(*keys)) == expected


TWINS = {
    "one tool": (Case().tool("a").tool("a").twin(), 1),
    "one model under two names": (Case().model().model(name="chat gpt").twin(), 1),
    "one has an id": (Case().calling(SEND).tool("send_letter").twin(), 1),
    "two tools": (Case().tool("a").tool("b").twin(), 2),
    "a tool and a model": (Case().tool("a").model(name="a").twin(), 2),
    "two ids": (Case().calling(SEND).calling(OTHER).twin(), 2),
    "two tasks": (Case().tool("a").in_task("x").tool("a").in_task("y").twin(), 2),
    "one after the other": (Case().tool("a").tool("a", scope="second"), 2),
    "two at once, and a twin": (Case().tool("a").tool("a").twin().having(scope="").tool("a").twin(), 2),
}  # fmt: skip


@pytest.mark.parametrize("name", TWINS)
def test_two_instrumentors_spans_are_one_call_only_if_nothing_tells_them_apart(name):
    session, calls = TWINS[name]
    assert len(history(session).case.calls) == calls


def test_of_two_spans_for_one_call_the_one_that_shows_more_is_kept():
    session = Case().tool("a", None).tool("a").twin().model(None).model(reply=None).twin()
    assert [call.scope for call in history(session).case.calls] == ["second", "second"]


def test_spans_may_nest_up_to_the_limit_and_start_before_their_parents():
    session = Case()
    for _ in range(MAX_DEPTH - 1):
        session.now -= 2 * SECOND
        session.node("step").nested()
    assert history(session).case.lost == []
    with pytest.raises(InputError, match="nested over"):
        history(session.node("step").nested())


@pytest.mark.parametrize(
    ("answer", "person"),
    [({"by": " Ida "}, "Ida"), ({"by": 42}, "42"), ({"by": True}, None), ({"by": " "}, None), ({"by": ["Ida"]}, None), ("Ida", None)],
)  # fmt: skip
def test_a_reviewer_is_a_name_or_a_number(answer, person):
    (proposal,) = history(Case().model().sent(answer), reviewer="by").proposals
    assert proposal.waits[0].person == person
