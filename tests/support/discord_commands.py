"""The stand-in's application commands. It checks them as Discord does."""

import asyncio
import json
import re
from itertools import count

from aiohttp import web

from tests.support.running import until

_SUBCOMMAND, _GROUP, _USER, _ATTACHMENT = 1, 2, 6, 11
_EPHEMERAL = 64
_NOTED, _MODAL = 6, 9


def check_definition(command, depth=0):
    is_menu = depth == 0 and command["type"] == 3
    assert re.fullmatch(".{1,32}" if is_menu else "[a-z_-]{1,32}", command["name"]), command
    assert is_menu != (0 < len(command.get("description", "")) <= 100), command
    options = command.get("options", [])
    assert len(options) <= 25 and len({option["name"] for option in options}) == len(options)
    required = [option.get("required", False) for option in options]
    assert required == sorted(required, reverse=True) and len(command.get("choices", [])) <= 25
    for option in options:
        assert depth == 0 or option["type"] != _GROUP
        check_definition(option, depth + 1)


def _characters_in(node):
    own = sum(len(node.get(key, "")) for key in ("name", "description", "value"))
    return own + sum(map(_characters_in, (*node.get("options", ()), *node.get("choices", ()))))


class Interactions:
    def __init__(self, server, reply):
        self.definitions = []
        self.acknowledged = set()
        self.files = {}
        self.modals = []
        self._server, self._reply = server, reply
        self._answers = {}
        self._uploads = {}
        self._serial = count(9000)
        server.app.add_routes(
            [
                web.post("/api/interactions/{id}/{token}/callback", self._acknowledge),
                web.post("/api/webhooks/1/{token}", self._follow_up),
                web.get("/attachments/{id}", self._download),
            ]
        )

    async def command(self, place, name, users, **arguments):
        """Only what the registered definition offers can be sent."""
        (definition,) = (d for d in self.definitions if d["name"] == "chimein")
        data = node = {"id": "7", "name": "chimein", "type": 1, "resolved": {}}
        for word in name.split():
            (definition,) = (o for o in definition["options"] if o["name"] == word)
            node["options"] = [{"name": word, "type": definition["type"]}]
            (node,) = node["options"]
        offered, node["options"] = {o["name"]: o for o in definition["options"]}, []
        assert all(key in arguments for key, option in offered.items() if option["required"])
        for key, value in arguments.items():
            option = offered[key]
            assert value in [c["value"] for c in option.get("choices", [{"value": value}])]
            sent = self._resolve(option["type"], value, data["resolved"], users)
            node["options"].append({"name": key, "type": option["type"], "value": sent})
        return await self._use(place, data)

    async def menu(self, place, label, message):
        assert any(d["name"] == label and d["type"] == 3 for d in self.definitions)
        target = {"target_id": message["id"], "resolved": {"messages": {message["id"]: message}}}
        return await self._use(place, {"id": "8", "name": label, "type": 3, **target})

    async def press(self, place, message, label, is_answered=False):
        (button,) = (b for b in message["components"][0]["components"] if b["label"] == label)
        token, data = (
            str(next(self._serial)),
            {"custom_id": button["custom_id"], "component_type": 2},
        )
        fixed = {"application_id": "1", "type": 3, "version": 1, "attachment_size_limit": 10**7}
        event = {"id": token, "token": token, "data": data, "message": message, **fixed, **place}
        if is_answered:
            return await self._use(place | {"type": 3, "message": message}, data)
        await self._server.dispatch("INTERACTION_CREATE", event)
        return await until(lambda: token in self.acknowledged)

    async def send_modal(self, place, text):
        (label,) = self.modals[-1]["components"]
        box = {"type": 4, "id": 2, "custom_id": label["component"]["custom_id"], "value": text}
        filled = [{"type": 18, "id": 1, "component": box}]
        data = {"custom_id": self.modals[-1]["custom_id"], "components": filled}
        return await self._use(place | {"type": 5}, data)

    def attached(self, name, content):
        key = str(next(self._serial))
        self._uploads[key], url = content, f"http://{self._server.address}/attachments/{key}"
        return {"id": key, "filename": name, "size": len(content), "url": url, "proxy_url": url}

    def _resolve(self, kind, value, resolved, users):
        if kind == _ATTACHMENT:
            file = self.attached(*value)
            resolved["attachments"] = {file["id"]: file}
            return file["id"]
        if kind == _USER:
            resolved["users"] = {(key := value.strip("<@>")): users[key]}
            return key
        return value.strip("<#>") if kind == 7 else value

    async def _use(self, place, data):
        token = str(next(self._serial))
        fixed = {"application_id": "1", "type": 2, "version": 1, "attachment_size_limit": 10**7}
        await self._server.dispatch(
            "INTERACTION_CREATE", {"id": token, "token": token, "data": data, **fixed, **place}
        )
        await until(lambda: token in self._answers)
        while len(self._answers[token][-1]) > 1500:  # More may follow a full part.
            parts = len(self._answers[token])
            await asyncio.sleep(0.3)
            if parts == len(self._answers[token]):
                break
        return "\n".join(self._answers[token])

    async def register(self, request):
        self.definitions = await request.json()
        for definition in self.definitions:
            check_definition(definition)
            assert _characters_in(definition) <= 8000
        assert sum(definition["type"] == 3 for definition in self.definitions) <= 5
        return self._reply([])

    async def _acknowledge(self, request):
        body = await request.json()
        assert request.match_info["token"] not in self.acknowledged
        if body["type"] == _MODAL:
            assert len(body["data"]["custom_id"]) <= 100 and len(body["data"]["title"]) <= 45
            self.modals.append(body["data"])
        assert body["type"] in (_NOTED, _MODAL) or body["data"]["flags"] & _EPHEMERAL
        self.acknowledged.add(request.match_info["token"])
        return self._reply({"interaction": {"id": request.match_info["id"], "type": 2}})

    async def _follow_up(self, request):
        token, form = request.match_info["token"], await request.post()
        body = json.loads(form["payload_json"]) if form else await request.json()
        assert token in self.acknowledged and body["flags"] & _EPHEMERAL
        assert 0 < len(body["content"]) <= 2000 and body["allowed_mentions"]["parse"] == []
        self.files |= {f.filename: f.file.read() for f in form.values() if hasattr(f, "file")}
        self._answers.setdefault(token, []).append(body["content"])
        return self._reply(self._server.private_answer())

    async def _download(self, request):
        return web.Response(body=self._uploads[request.match_info["id"]])
