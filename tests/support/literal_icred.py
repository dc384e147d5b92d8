"""ICRED as the paper writes it: one example, one person and one word at a time."""

import torch

from core.text.vocabulary import START


def gru(w_input, b_input, w_state, b_state, state, x):
    """Cho et al. (2014), with the reset gate placed as in torch."""
    x_r, x_z, x_n = (w_input @ x + b_input).chunk(3)
    s_r, s_z, s_n = (w_state @ state + b_state).chunk(3)
    reset, update = torch.sigmoid(x_r + s_r), torch.sigmoid(x_z + s_z)
    return (1 - update) * torch.tanh(x_n + reset * s_n) + update * state


def cell(module, state, x, suffix=""):
    names = ("weight_ih", "bias_ih", "weight_hh", "bias_hh")
    return gru(*(getattr(module, name + suffix) for name in names), state, x)


def encode(model, words):
    """Section 3.1: each word in its context, and the utterance as a whole."""

    def run(direction, sequence):
        states = [torch.zeros(direction.hidden_size)]
        for word in sequence:
            states.append(cell(direction, states[-1], model.embed(torch.tensor(word)), "_l0"))
        return states[1:]

    ahead, behind = run(model.encoder.ahead, words), run(model.encoder.behind, words[::-1])
    in_context = [torch.cat([ahead[i], behind[len(words) - 1 - i]]) for i in range(len(words))]
    return in_context, torch.cat([ahead[-1], behind[-1]])


def interlocutors(layer, people, turns):
    """Equations 1 to 3. Each turn is (speaker, addressees, utterance vector)."""
    matrix = {person: torch.zeros(layer.size) for person in people}
    for speaker, addressees, h in turns:
        for person in people:
            if person == speaker:
                matrix[person] = cell(layer.speaker, matrix[person], h)
            elif person in addressees:
                matrix[person] = cell(layer.addressee, matrix[person], h)
            else:
                matrix[person] = cell(layer.observer, matrix[person], h)
    return matrix


def log_chances(model, context, speaker, target, reply):
    """log p of each word of the reply. Each turn of the context is (speaker, addressees, words)."""
    encoded = [(who, whom, *encode(model, words)) for who, whom, words in context]
    people = {speaker, target} | {p for who, whom, _ in context for p in (who, *whom)}
    matrix = interlocutors(model.interaction, people, [(s, a, h) for s, a, _, h in encoded])
    a_res, a_tgt = matrix[speaker], matrix[target]
    shape = model.shape
    pair = [a_res] * shape.speaker_vector + [a_tgt] * shape.addressee_vector
    last_by = {who: words for who, _, words, _ in encoded}
    memory = {
        "addressee": last_by.get(target, []),
        "speaker": last_by.get(speaker, []),
        "latest": encoded[-1][2] if encoded else [],
        "all": [word for _, _, words, _ in encoded for word in words],
        "none": [],
    }[shape.memory]

    names = ("gates_from_memory", "gates_from_pair", "gates_from_word")
    w_input = torch.cat([getattr(model, n).weight for n in names if hasattr(model, n)], dim=1)
    decoder = (w_input, model.gates_from_word.bias, *model.gates_from_state.parameters())
    w_output = torch.cat([model.readout.weight, model.readout_from_pair.weight], dim=1)
    s, result = torch.zeros(model.shape.decoder_size), []
    for previous, word in zip([START, *reply], reply, strict=False):
        strengths = [torch.exp(s @ model.attention.weight.T @ m) for m in memory]
        c = torch.zeros(0 if shape.memory == "none" else shape.utterance_size)
        for strength, m in zip(strengths, memory, strict=True):
            c = c + strength / sum(strengths) * m  # (4) and (5)
        x = model.embed(torch.tensor(previous))
        s = gru(*decoder, s, torch.cat([c, *pair, x]))  # (7)
        output = w_output @ torch.cat([x, c, s, *pair]) + model.readout.bias
        similarity = model.embedding.weight @ output + model.word_bias
        result.append(torch.log_softmax(similarity, dim=0)[word])  # (6)
    return torch.stack(result)


def next_pair(model, context):
    """Equation 9: for the speaker and for the addressee, each candidate's log chance."""
    turns = [(who, whom, encode(model, words)[1]) for who, whom, words in context]
    matrix = interlocutors(model.interaction, {who for who, _, _ in turns}, turns)
    vectors = torch.stack(list(matrix.values()))
    summary = torch.cat([vectors.max(dim=0).values, turns[-1][2]])
    return [
        dict(zip(matrix, torch.log_softmax(summary @ w.T @ vectors.T, dim=0), strict=True))
        for w in model.next_pair.weight.chunk(2)
    ]
