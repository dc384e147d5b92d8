"""A note for the whole channel is copied among the sources, so that searches find it."""

from core.conversation.events import Server
from core.sources.answers import Standing, answer_from
from storage.store import Store


async def mirror_shared_notes(store: Store, server: Server, person_id: str) -> None:
    """After any change to their notes. Deleting the message, or erasing them, reaches both."""
    notes = await store.notes.of(server, person_id)
    shared = (note for note in notes if note.details.is_for_the_channel and not note.due_at)
    wanted = {(note.message.id, note.text): note for note in shared}
    held = {
        (answer.post.id, answer.as_posted): answer.number
        for answer in await store.answers.of(server)
        if answer.standing is Standing.NOTED and answer.post.author.id == person_id
    }
    await store.answers.drop(server, [held[key] for key in held.keys() - wanted.keys()])
    for key in wanted.keys() - held.keys():
        await store.answers.put(answer_from(wanted[key].message, Standing.NOTED))
