"""A decision in plain words."""

from core.policy.decisions import Decision, Outcome, Reason

_CALLED = {
    Reason.MENTION: "it named me or replied to me",
    Reason.DIRECT: "it was a direct message",
    Reason.FOLLOW_UP: "it seemed meant for me, though it did not name me",
    Reason.UNANSWERED: "it was a question to the room",
    Reason.SOCIAL: "it was open talk, which I join now and then",
    Reason.REACTION: "an emoji seemed to suit it",
    Reason.REMINDER: "it asked for a reminder",
    Reason.SCHEDULED: "an admin has scheduled it",
    Reason.DIGEST: "an admin has scheduled a digest",
}
_OUTCOMES = {
    Outcome.WAITING: "I mean to answer, and am waiting for more, or for a person to go first.",
    Outcome.REPLIED: "I answered.",
    Outcome.PART_OF_BURST: "I took it together with its author's other lines.",
    Outcome.SHADOW: "I am in shadow here, so I only recorded my answer.",
    Outcome.IN_REVIEW: "I wrote an answer, and left it to staff to post.",
    Outcome.NO_SOURCE: "None of my sources answers it, and in help mode I answer only from them.",
    Outcome.NOTHING_TO_ADD: "I thought of joining in, but had nothing to add.",
    Outcome.NO_GENERATOR: "I would have joined in, but have no model to write with.",
    Outcome.GENERATOR_FAILED: "I could not write a reply.",
    Outcome.GUARDED: "I wrote a reply and held it back.",
    Outcome.POST_FAILED: "I could not post my reply. The bot's log says why.",
    Outcome.OWN_MESSAGE: "That is my own message.",
    Outcome.FROM_A_BOT: "I stayed silent: I never answer bots.",
    Outcome.NOT_MENTIONED: "I stayed silent: in mentions mode I answer only when I am mentioned.",
    Outcome.OTHER_LANGUAGE: "I stayed silent: in this language I need to be called by name.",
    Outcome.LISTENER_FAILED: "I stayed silent: a fault kept me from telling whom it was for.",
    Outcome.FOR_SOMEBODY_ELSE: "I stayed silent: it was for somebody else.",
    Outcome.ABOUT_THE_BOT: "I stayed silent: it spoke of me, not to me.",
    Outcome.NOT_FOR_THE_BOT: "I stayed silent: it did not seem meant for me.",
    Outcome.WANTS_NO_REPLY: "I stayed silent: it did not seem to want a reply.",
    Outcome.REPEATED: "I stayed silent: somebody had just said the same.",
    Outcome.ASKED_FOR_QUIET: "It asked me to be quiet, so I was.",
    Outcome.TAKEN_UP: "I stood back: a person took it up, or it was settled.",
    Outcome.WITHDRAWN: "I stayed silent: an edit or a deletion took the call away.",
    Outcome.TOO_LATE: "I stayed silent: by the time I could answer, it was too late.",
    Outcome.SHED: "I stayed silent: I had more to do than I had time for.",
    Outcome.MUTED: "I stayed silent: an admin has muted me.",
    Outcome.TURNED_DOWN: "I stayed silent: an admin changed my mode before I answered.",
    Outcome.HUSHED: "I stayed silent: I had been asked to hush.",
    Outcome.QUIET_HOURS: "I stayed silent: it came in quiet hours.",
    Outcome.QUIET_CHANNEL: "I stayed silent: nobody else was talking, and I don't wake a channel.",
    Outcome.COOLDOWN: "I stayed silent: I had spoken unprompted too recently.",
    Outcome.HOURLY_BUDGET: "I stayed silent: this hour's budget of unprompted replies was spent.",
    Outcome.SHARE_BUDGET: "I stayed silent: I had had my share of the talk here.",
    Outcome.PERSON_LIMIT: "I stayed silent: its author had reached their limit of replies.",
    Outcome.RELAY_LIMIT: "I stayed silent: that bridge had reached its limit of replies.",
    Outcome.SERVER_LIMIT: "I stayed silent: this server had reached its limit of replies.",
    Outcome.TOKEN_SHARE: "I stayed silent: its author had used their share of today's tokens.",
    Outcome.TOKEN_LIMIT: "I stayed silent: this server had used up today's tokens.",
}


LEFT_A_DRAFT = "I left a draft for staff."


def explained(decision: Decision) -> str:
    is_unsure = decision.outcome is Outcome.NO_SOURCE and decision.cause == LEFT_A_DRAFT
    parts = [
        "I was not sure enough of a source." if is_unsure else _OUTCOMES[decision.outcome],
        decision.cause,
    ]
    if decision.reason:
        parts.append(f"It called for a reply because {_CALLED[decision.reason]}.")
    scores = decision.scores
    if scores and not (decision.reason and decision.reason.is_explicit):
        parts.append(
            f"I put it at {scores['for_bot']:.0%} that it was for me, {scores['for_room']:.0%} "
            f"that it was for the room, and {scores['wants_reply']:.0%} that it wanted a reply."
        )
    return " ".join(filter(None, parts))
