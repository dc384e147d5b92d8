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
    CUT_SHORT = 7
    READ_IN_PART = 8
    CANNOT_OPEN_LINK = 9
    CANNOT_OPEN_FILE = 10
    NOR_THAT = 11
    NOT_SURE = 12
    SOLVED_BEFORE = 13
    REOPENED = 14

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
        "(I had to stop there, as the reply reached its length limit.)",
        "(That was too long to read in full, so I read the parts that seemed to matter most.)",
        "I haven't opened that link, so I can't say what is there. Paste the text if you'd like "
        "me to read it.",
        "I haven't opened that file, so I can't say what is in it. Paste the text if you'd like "
        "me to read it.",
        "That isn't in my sources either, so I'll leave it to people.",
        "I'm not sure of the answer. These pages come nearest:",
        "Somebody asked this before, and was helped here:",
        "Sorry about that. I've marked my answer as wrong, and the question is open again.",
    ),
    "de": (
        "Entschuldigung, beim Schreiben der Antwort ist etwas schiefgegangen.",
        "Darauf habe ich leider keine gute Antwort.",
        "Dem eben Gesagten habe ich nichts hinzuzufügen.",
        "Ich kann keine Bilder sehen. Füge bitte den Text ein oder beschreibe das Bild.",
        "Das weiß ich nicht. Meine Quellen sagen dazu nichts.",
        "Hallo! Stell mir eine Frage, ich schlage sie nach.",
        "Gern geschehen.",
        "(Hier musste ich aufhören, die Antwort hat ihre Höchstlänge erreicht.)",
        "(Das war zu lang, um es ganz zu lesen. Ich habe die wohl wichtigsten Teile gelesen.)",
        "Ich habe den Link nicht geöffnet und weiß nicht, was dort steht. Füge den Text gern "
        "hier ein.",
        "Ich habe die Datei nicht geöffnet und weiß nicht, was darin steht. Füge den Text gern "
        "hier ein.",
        "Auch das steht nicht in meinen Quellen, das überlasse ich den anderen.",
        "Ich bin nicht sicher. Diese Seiten kommen am nächsten:",
        "Das hat schon jemand gefragt, und hier gab es Hilfe:",
        "Tut mir leid. Ich habe meine Antwort als falsch markiert, die Frage ist wieder offen.",
    ),
    "es": (
        "Perdón, algo ha fallado mientras escribía la respuesta.",
        "Lo siento, no tengo una buena respuesta para eso.",
        "No tengo nada que añadir a lo que acabo de decir.",
        "No puedo ver imágenes; pega el texto o describe lo que muestra.",
        "No lo sé. Ninguna de mis fuentes lo responde.",
        "¡Hola! Hazme una pregunta y la buscaré.",
        "De nada.",
        "(He tenido que parar aquí: la respuesta ha llegado a su límite.)",
        "(Era demasiado largo para leerlo entero; he leído las partes que parecían más "
        "importantes.)",
        "No he abierto ese enlace, así que no sé qué contiene. Pega el texto si quieres que lo "
        "lea.",
        "No he abierto ese archivo, así que no sé qué contiene. Pega el texto si quieres que lo "
        "lea.",
        "Eso tampoco está en mis fuentes, así que se lo dejo a los demás.",
        "No estoy seguro de la respuesta. Estas páginas son las más cercanas:",
        "Alguien ya lo preguntó, y le ayudaron aquí:",
        "Lo siento. He marcado mi respuesta como errónea y la pregunta vuelve a estar abierta.",
    ),
    "fr": (
        "Désolé, un problème est survenu pendant que j'écrivais ma réponse.",
        "Désolé, je n'ai pas de bonne réponse à cela.",
        "Je n'ai rien à ajouter à ce que je viens de dire.",
        "Je ne peux pas voir les images ; collez le texte ou décrivez l'image.",
        "Je ne sais pas. Aucune de mes sources n'y répond.",
        "Bonjour ! Posez-moi une question, je chercherai.",
        "Avec plaisir.",
        "(J'ai dû m'arrêter là : la réponse a atteint sa longueur maximale.)",
        "(C'était trop long pour tout lire ; j'ai lu les passages qui semblaient les plus utiles.)",
        "Je n'ai pas ouvert ce lien, donc j'ignore son contenu. Colle le texte si tu veux que "
        "je le lise.",
        "Je n'ai pas ouvert ce fichier, donc j'ignore son contenu. Colle le texte si tu veux "
        "que je le lise.",
        "Ce n'est pas non plus dans mes sources, je laisse donc les autres répondre.",
        "Je ne suis pas sûr de la réponse. Ces pages s'en approchent le plus :",
        "Quelqu'un l'a déjà demandé, et a été aidé ici :",
        "Désolé. J'ai marqué ma réponse comme fausse, et la question est rouverte.",
    ),
    "it": (
        "Scusa, qualcosa è andato storto mentre scrivevo la risposta.",
        "Mi dispiace, non ho una buona risposta.",
        "Non ho altro da aggiungere a quanto ho appena detto.",
        "Non posso vedere le immagini; incolla il testo o descrivi cosa mostra.",
        "Non lo so. Nessuna delle mie fonti risponde.",
        "Ciao! Fammi una domanda e la cerco.",
        "Prego.",
        "(Ho dovuto fermarmi qui: la risposta ha raggiunto la lunghezza massima.)",
        "(Era troppo lungo per leggerlo tutto; ho letto le parti che sembravano più importanti.)",
        "Non ho aperto quel link, quindi non so cosa contiene. Incolla il testo se vuoi che lo "
        "legga.",
        "Non ho aperto quel file, quindi non so cosa contiene. Incolla il testo se vuoi che lo "
        "legga.",
        "Nemmeno questo è nelle mie fonti, quindi lo lascio agli altri.",
        "Non sono sicuro della risposta. Queste pagine sono le più vicine:",
        "Qualcuno l'ha già chiesto, ed è stato aiutato qui:",
        "Mi dispiace. Ho segnato la mia risposta come errata e la domanda è di nuovo aperta.",
    ),
    "ja": (
        "すみません、返信の作成中に問題が発生しました。",
        "すみません、それにはうまく答えられません。",
        "先ほどの返信に付け加えることはありません。",
        "画像は見られません。テキストを貼り付けるか、内容を説明してください。",
        "わかりません。手元の資料には答えがありません。",
        "こんにちは。質問をどうぞ。調べます。",
        "どういたしまして。",
        "（返信が長さの上限に達したため、ここで止めました。）",
        "（長すぎて全部は読めなかったため、重要そうな部分だけを読みました。）",
        "そのリンクは開いていないので、内容はわかりません。本文を貼り付けてください。",
        "そのファイルは開いていないので、内容はわかりません。本文を貼り付けてください。",
        "それも資料にないので、ほかの方にお任せします。",
        "確かな答えは分かりません。近いページはこちらです。",
        "以前に同じ質問があり、ここで解決しています。",
        "すみません。回答を誤りとして記録し、質問を未解決に戻しました。",
    ),
    "nl": (
        "Sorry, er ging iets mis bij het schrijven van mijn antwoord.",
        "Sorry, daar heb ik geen goed antwoord op.",
        "Ik heb niets toe te voegen aan wat ik net zei.",
        "Ik kan geen afbeeldingen zien; plak de tekst of beschrijf wat erop staat.",
        "Dat weet ik niet. Mijn bronnen zeggen er niets over.",
        "Hallo! Stel een vraag, dan zoek ik het op.",
        "Graag gedaan.",
        "(Ik moest hier stoppen: het antwoord heeft de maximale lengte bereikt.)",
        "(Dat was te lang om helemaal te lezen, dus ik las de delen die het belangrijkst leken.)",
        "Ik heb die link niet geopend en weet niet wat er staat. Plak de tekst als ik die moet "
        "lezen.",
        "Ik heb dat bestand niet geopend en weet niet wat erin staat. Plak de tekst als ik die "
        "moet lezen.",
        "Dat staat ook niet in mijn bronnen, dus dat laat ik aan anderen.",
        "Ik weet het niet zeker. Deze pagina's komen het dichtst in de buurt:",
        "Iemand vroeg dit eerder, en werd hier geholpen:",
        "Sorry. Ik heb mijn antwoord als fout gemarkeerd en de vraag staat weer open.",
    ),
    "pt": (
        "Desculpe, algo deu errado enquanto eu escrevia a resposta.",
        "Desculpe, não tenho uma boa resposta para isso.",
        "Não tenho nada a acrescentar ao que acabei de dizer.",
        "Não consigo ver imagens; cole o texto ou descreva o que ela mostra.",
        "Não sei. Nenhuma das minhas fontes responde a isso.",
        "Olá! Faça uma pergunta e eu procuro.",
        "De nada.",
        "(Tive de parar aqui: a resposta atingiu o tamanho máximo.)",
        "(Era longo demais para ler por inteiro; li as partes que pareciam mais importantes.)",
        "Não abri esse link, então não sei o que há nele. Cole o texto se quiser que eu o leia.",
        "Não abri esse arquivo, então não sei o que há nele. Cole o texto se quiser que eu o leia.",
        "Isso também não está nas minhas fontes, então deixo para os outros.",
        "Não tenho certeza da resposta. Estas páginas são as mais próximas:",
        "Alguém já perguntou isso, e recebeu ajuda aqui:",
        "Desculpe. Marquei a minha resposta como errada e a pergunta está aberta de novo.",
    ),
    "ru": (
        "Извините, при подготовке ответа что-то пошло не так.",
        "К сожалению, у меня нет хорошего ответа на это.",
        "Мне нечего добавить к сказанному.",
        "Я не вижу изображений. Вставьте текст или опишите, что на картинке.",
        "Не знаю. В моих источниках ответа нет.",
        "Здравствуйте! Задайте вопрос, и я поищу ответ.",
        "Пожалуйста.",
        "(Здесь пришлось остановиться: ответ достиг предельной длины.)",
        "(Текст слишком длинный, поэтому прочитаны только самые важные на вид части.)",
        "Ссылка не была открыта, и я не знаю, что там. Вставьте текст, и я его прочту.",
        "Файл не был открыт, и я не знаю, что в нём. Вставьте текст, и я его прочту.",
        "Этого в моих источниках тоже нет, оставлю вопрос людям.",
        "Я не уверен в ответе. Ближе всего эти страницы:",
        "Об этом уже спрашивали, и здесь помогли:",
        "Извините. Я отметил свой ответ как неверный, вопрос снова открыт.",
    ),
    "zh": (
        "抱歉，写回复时出了点问题。",
        "抱歉，这个问题我没有好的答案。",
        "对刚才说的，我没有要补充的。",
        "我看不到图片，请粘贴文字或描述图片内容。",
        "我不知道，我的资料里没有答案。",
        "你好！请提问，我来查一查。",
        "不客气。",
        "（回复已达到长度上限，只能到此为止。）",
        "（内容太长，无法全部读完，我只读了看起来最重要的部分。）",
        "我没有打开那个链接，不知道里面的内容。请把文字贴出来。",
        "我没有打开那个文件，不知道里面的内容。请把文字贴出来。",
        "这个我的资料里也没有，留给大家来回答。",
        "我不确定答案。最接近的是这些页面：",
        "之前有人问过，在这里得到了帮助：",
        "抱歉。我已把回答标为错误，问题重新开放。",
    ),
}
