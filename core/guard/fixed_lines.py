"""The few things that the bot says in fixed words, in the asker's language where it has them."""

from enum import Enum


class FixedLine(Enum):
    APOLOGY = 0
    NO_GOOD_ANSWER = 1
    NOTHING_NEW = 2
    CANNOT_SEE = 3
    DONT_KNOW = 4
    HERE_TO_HELP = 5
    WELCOME = 6

    def in_language(self, code: str) -> str:
        return _LINES.get(code, _LINES["en"])[self.value]


_LINES = {
    "en": (
        "Sorry, something went wrong while I was writing a reply.",
        "Sorry, I don't have a good answer to that.",
        "I have nothing to add to what I just said.",
        "I can't see images, so paste the text or describe what it shows.",
        "I don't know. None of my sources answers that.",
        "Hello! Ask me a question, and I'll look it up.",
        "You're welcome.",
    ),
    "de": (
        "Entschuldigung, beim Schreiben der Antwort ist etwas schiefgegangen.",
        "Darauf habe ich leider keine gute Antwort.",
        "Dem eben Gesagten habe ich nichts hinzuzufügen.",
        "Ich kann keine Bilder sehen. Füge bitte den Text ein oder beschreibe das Bild.",
        "Das weiß ich nicht. Meine Quellen sagen dazu nichts.",
        "Hallo! Stell mir eine Frage, ich schlage sie nach.",
        "Gern geschehen.",
    ),
    "es": (
        "Perdón, algo ha fallado mientras escribía la respuesta.",
        "Lo siento, no tengo una buena respuesta para eso.",
        "No tengo nada que añadir a lo que acabo de decir.",
        "No puedo ver imágenes; pega el texto o describe lo que muestra.",
        "No lo sé. Ninguna de mis fuentes lo responde.",
        "¡Hola! Hazme una pregunta y la buscaré.",
        "De nada.",
    ),
    "fr": (
        "Désolé, un problème est survenu pendant que j'écrivais ma réponse.",
        "Désolé, je n'ai pas de bonne réponse à cela.",
        "Je n'ai rien à ajouter à ce que je viens de dire.",
        "Je ne peux pas voir les images ; collez le texte ou décrivez l'image.",
        "Je ne sais pas. Aucune de mes sources n'y répond.",
        "Bonjour ! Posez-moi une question, je chercherai.",
        "Avec plaisir.",
    ),
    "it": (
        "Scusa, qualcosa è andato storto mentre scrivevo la risposta.",
        "Mi dispiace, non ho una buona risposta.",
        "Non ho altro da aggiungere a quanto ho appena detto.",
        "Non posso vedere le immagini; incolla il testo o descrivi cosa mostra.",
        "Non lo so. Nessuna delle mie fonti risponde.",
        "Ciao! Fammi una domanda e la cerco.",
        "Prego.",
    ),
    "ja": (
        "すみません、返信の作成中に問題が発生しました。",
        "すみません、それにはうまく答えられません。",
        "先ほどの返信に付け加えることはありません。",
        "画像は見られません。テキストを貼り付けるか、内容を説明してください。",
        "わかりません。手元の資料には答えがありません。",
        "こんにちは。質問をどうぞ。調べます。",
        "どういたしまして。",
    ),
    "nl": (
        "Sorry, er ging iets mis bij het schrijven van mijn antwoord.",
        "Sorry, daar heb ik geen goed antwoord op.",
        "Ik heb niets toe te voegen aan wat ik net zei.",
        "Ik kan geen afbeeldingen zien; plak de tekst of beschrijf wat erop staat.",
        "Dat weet ik niet. Mijn bronnen zeggen er niets over.",
        "Hallo! Stel een vraag, dan zoek ik het op.",
        "Graag gedaan.",
    ),
    "pt": (
        "Desculpe, algo deu errado enquanto eu escrevia a resposta.",
        "Desculpe, não tenho uma boa resposta para isso.",
        "Não tenho nada a acrescentar ao que acabei de dizer.",
        "Não consigo ver imagens; cole o texto ou descreva o que ela mostra.",
        "Não sei. Nenhuma das minhas fontes responde a isso.",
        "Olá! Faça uma pergunta e eu procuro.",
        "De nada.",
    ),
    "ru": (
        "Извините, при подготовке ответа что-то пошло не так.",
        "К сожалению, у меня нет хорошего ответа на это.",
        "Мне нечего добавить к сказанному.",
        "Я не вижу изображений. Вставьте текст или опишите, что на картинке.",
        "Не знаю. В моих источниках ответа нет.",
        "Здравствуйте! Задайте вопрос, и я поищу ответ.",
        "Пожалуйста.",
    ),
    "zh": (
        "抱歉，写回复时出了点问题。",
        "抱歉，这个问题我没有好的答案。",
        "对刚才说的，我没有要补充的。",
        "我看不到图片，请粘贴文字或描述图片内容。",
        "我不知道，我的资料里没有答案。",
        "你好！请提问，我来查一查。",
        "不客气。",
    ),
}
