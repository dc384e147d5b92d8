"""A quotation holds the numbers, cells and step numbers that a reader of the document sees."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storage.decoding import decode
from storage.documents.reading import read_document
from tests.support.documents import docx, drawn, paragraph, pdf_of, quoted

QUICK = settings(max_examples=30)
SMALL = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
RAISED = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>{}</w:t></w:r>'
PRICES = {
    "a.html": lambda n, m: f"<p>It costs ${n}<sup><a href='#f'>{m}</a></sup></p>",
    "a.md": lambda n, m: f"It costs ${n}<sup>{m}</sup>",
    "a.rst": lambda n, m: f"It costs ${n}\\ :sup:`{m}`",
    "a.docx": lambda n, m: docx(paragraph(f"It costs ${n}", more=RAISED.format(m))),
    "a.pdf": lambda n, m: pdf_of(
        [f"BT /F 12 Tf 50 600 Td (It costs ${n}) Tj /F 8 Tf 4 Ts ({m}) Tj ET"]
    ),
}


@pytest.mark.parametrize("name", PRICES)
@QUICK
@given(st.integers(0, 9999), st.integers(0, 99))
def test_a_superscript_does_not_join_its_number(name, number, mark):
    text = quoted(PRICES[name](number, mark), name=name)
    assert text == f"> It costs ${number}{str(mark).translate(SMALL)}"


@st.composite
def tables(draw):
    """Rows of cells, each as its value, row, column, height and width. And the grid as seen."""
    height, width = draw(st.integers(2, 4)), draw(st.integers(2, 4))
    grid, cells = [[None] * width for _ in range(height)], []
    for row in range(height):
        for column in (c for c in range(width) if grid[row][c] is None):
            free = next((c for c in range(column, width) if grid[row][c]), width) - column
            across = draw(st.integers(1, min(free, width - 1)))
            down = draw(st.integers(1, height - row)) if column else 1
            cells.append((value := str(draw(st.integers(1, 999))), row, column, down, across))
            for below in grid[row : row + down]:
                below[column : column + across] = [value] * across
    return cells, grid


def html_table(cells, grid):
    head = "".join(f"<th>h{n}</th>" for n in range(len(grid[0])))
    rows = (
        "".join(f"<td rowspan={d} colspan={a}>{v}</td>" for v, r, _, d, a in cells if r == row)
        for row in range(len(grid))
    )
    return f"<table><tr>{head}</tr>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def docx_table(cells, grid):
    def cell(text, properties=""):
        return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(text)}</w:tc>"

    rows = ["".join(cell(f"h{n}") for n in range(len(grid[0])))]
    for row in range(len(grid)):
        here = sorted((c for c in cells if c[1] <= row < c[1] + c[3]), key=lambda c: c[2])
        rows.append(
            "".join(
                cell(
                    value * (first == row),
                    f'<w:gridSpan w:val="{across}"/>'
                    f'<w:vMerge w:val="{"restart" if first == row else "continue"}"/>',
                )
                for value, first, _, _, across in here
            )
        )
    return docx(f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>")


def rst_table(cells, grid):
    rows = [[f"h{n}" for n in range(len(grid[0]))], *grid]
    body = "".join("   * - " + "\n     - ".join(row) + "\n" for row in rows)
    return f".. list-table::\n   :header-rows: 1\n\n{body}"


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.html", html_table), ("a.md", html_table), ("a.docx", docx_table), ("a.rst", rst_table)],
)
@QUICK
@given(tables())
def test_every_value_stays_under_its_heading(name, write, table):
    cells, grid = table
    header, *rows = quoted(write(cells, grid), name=name).strip("`\n").split("\n")
    assert header.split() == [f"h{n}" for n in range(len(grid[0]))]
    assert [row.split() for row in rows] == grid


def test_a_header_of_two_rows_becomes_one():
    page = (
        "<table><tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>Month<th>Year"
        "<tr><td>a|b<td>5<td>50</table>"
    )
    assert re.split(r"\s\s+|\n", quoted(page, name="a.html"))[1:-1] == [
        *("Plan", "Price: Month", "Price: Year"),
        *("a|b", "5", "50"),
    ]


@pytest.mark.parametrize(
    ("name", "no", "yes"),
    [
        ("a.html", '<img src="a.svg" alt="(error)">', '<img src="b.svg" alt="(tick)">'),
        ("a.html", '<img src="i/red-cross.png">', '<img src="i/check.png" alt="">'),
        ("a.html", '<i class="fa fa-times" aria-hidden="true"></i>', '<svg class="icon-check"/>'),
        ("a.html", "<input type=checkbox>", '<span aria-hidden="true">✓</span>'),
        ("a.md", "![](no.png)", '<img src="tick.png">'),
        ("a.md", ":material-close:", "<CheckIcon />"),
    ],
)
def test_ticks_and_crosses_stay_in_a_table(name, no, yes):
    text = f"| Plan | SSO |\n| - | - |\n| Free | {no} |\n| Team | {yes} |"
    if name == "a.html":
        text = f"<table><tr><th>Plan<th>SSO<tr><td>Free<td>{no}</td><tr><td>Team<td>{yes}</table>"
    assert quoted(text, name=name) == "```\nPlan  SSO\nFree  ✗\nTeam  ✓\n```"


def numbered(start, kind="decimal"):
    return (
        '<w:abstractNum w:abstractNumId="0">'
        f'<w:lvl w:ilvl="0"><w:start w:val="{start}"/><w:numFmt w:val="{kind}"/></w:lvl>'
        '<w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1(%2)"/></w:lvl>'
        '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        '<w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0">'
        '<w:startOverride w:val="1"/></w:lvlOverride></w:num>'
    )


def step(text, depth=0, key=1):
    return paragraph(text, f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{key}"/></w:numPr>')


STEPS = {
    "a.docx": lambda runs: docx(
        paragraph("Wait.").join("".join(step(f"Do s{n}.") for n in run) for run in runs),
        numbered(runs[0][0]),
    ),
    "a.html": lambda runs: "<p>Wait.</p>".join(
        f"<ol><li value={run[0]}>{'<li>'.join(f'Do s{n}.' for n in run)}</ol>" for run in runs
    ),
    "a.md": lambda runs: "\nWait.\n\n".join(
        "".join(f"{run[0]}. Do s{n}.\n" for n in run) for run in runs
    ),
    "a.rst": lambda runs: "\nWait.\n\n".join(
        "".join(f"{n if n == run[0] else '#'}. Do s{n}.\n" for n in run) for run in runs
    ),
    "a.txt": lambda runs: "\nWait.\n\n".join(
        "".join(f"{n}. Do s{n}.\n" for n in run) for run in runs
    ),
    "a.pdf": lambda runs: pdf_of([drawn([f"{n}. Do s{n}." for n in run], top=760) for run in runs]),
}


@pytest.mark.parametrize("name", STEPS)
@QUICK
@given(st.integers(1, 12), st.lists(st.integers(1, 4), min_size=1, max_size=3))
def test_steps_keep_their_numbers_across_a_break(name, first, sizes):
    numbers = iter(range(first, 99))
    runs = [[next(numbers) for _ in range(size)] for size in sizes]
    data = STEPS[name](runs)
    sections = read_document(name, data if isinstance(data, bytes) else data.encode())
    text = "\n".join(quoted(section.text) for section in sections)
    assert re.findall(r"(\d+)\. Do s(\d+)", text) == [(str(n),) * 2 for run in runs for n in run]


def test_word_counts_levels_letters_and_new_lists():
    body = step("Open.") + step("Left.", 1) + step("Right.", 1) + step("Shut.")
    body += paragraph("Then:") + step("Again.", key=2)
    text = quoted(docx(body, numbered(2, "upperRoman")), name="a.docx")
    labels = ["II. Open.", "II(a) Left.", "II(b) Right.", "III. Shut.", "I. Again."]
    assert re.findall(r"I.*", text) == labels


def test_a_table_of_contents_is_no_answer():
    style = '<w:style w:type="paragraph" w:styleId="Inhalt1"><w:name w:val="toc 1"/></w:style>'
    body = paragraph("Preview 4", '<w:pStyle w:val="Inhalt1"/>') + paragraph("Use --dry.")
    assert quoted(docx(body, styles=style), name="a.docx") == "> Use --dry."
    assert quoted(pdf_of([drawn(["Preview . . . . . . 4", "Use --dry."])]), name="a.pdf") == (
        "> Use --dry."
    )


def test_a_pdf_loses_its_running_lines_and_reads_on_over_a_page_break():
    bodies = [
        [
            "How do I return it?",
            "Sign out of every account and take it to the desk, which gives you",
        ],
        ["a receipt to keep."],
        ["Where can I park?", "In the shed, in bay", "7"],
    ]
    pages = [
        drawn(["Staff handbook, edition 4"], 770) + drawn(body) + drawn([f"Page {n} of 3"], 30)
        for n, body in enumerate(bodies, 11)
    ]
    first, *rest = read_document("a.pdf", pdf_of(pages))
    assert (first.heading, first.text[-28:]) == (
        "How do I return it?",
        "gives you a receipt to keep.",
    )
    left = " ".join(f"{section.heading} {section.text}" for section in rest)
    assert left.split() == " ".join(bodies[2]).split()


def test_hugos_shortcodes_are_shown_as_a_reader_sees_them():
    text = (
        '{{% alert title="Careful" color="warning" %}}\nStop it.\n{{% /alert %}}\n\n'
        '{{< figure src="a.png"\n  alt="x" >}}\n\nSee [more]({{< relref "more" >}}) on '
        '{{< glossary_tooltip text="Pods" term_id="pod" >}}, or type `{{< x >}}`.\n\n'
        "{{< highlight sh >}}\nrun\n{{< /highlight >}}"
    )
    assert quoted(text) == (
        "> **Warning: Careful**\n> Stop it.\n> See more on Pods, or type `{{< x >}}`.\n"
        "```sh\nrun\n```"
    )


@pytest.mark.parametrize(
    ("name", "whole", "entry"),
    [
        ("a.md", "# Glossary\n\n{}", "**{}**: {}\n\n"),
        ("a.md", "# Glossary\n\n{}", "- **{}** — {}\n"),
        ("a.md", "# Glossary\n\n{}", "{}\n: {}\n\n"),
        ("a.md", "# Glossary\n\n| Term | Meaning |\n| - | - |\n{}", "| {} | {} |\n"),
        ("a.html", "<h1>Glossary</h1><dl>{}</dl>", "<dt>{}<dd>{}"),
        ("a.txt", "Glossary\n\n{}", "{}: {}\n\n"),
    ],
)
def test_each_term_of_a_glossary_is_a_section(name, whole, entry):
    meanings = {f"widget{n}": f"A part that turns {n} times for each crank." for n in range(60)}
    text = whole.format("".join(entry.format(*pair) for pair in meanings.items()))
    sections = read_document(name, text.encode())
    assert [(s.heading, s.parent) for s in sections] == [(term, "Glossary") for term in meanings]
    assert all(meanings[section.heading] in section.text for section in sections)


@pytest.mark.parametrize(
    ("charset", "words"),
    [("windows-1251", "Настройки"), ("Shift_JIS", "設定を開く"), ("koi8-r", "Пароль")],
)
def test_a_page_is_read_in_the_charset_that_it_declares(charset, words):
    page = f'<meta charset="{charset}"><p>Open {words}.</p>'
    assert quoted(page.encode(charset), name="a.html") == f"> Open {words}."


@settings(max_examples=200)
@given(st.text(st.characters(exclude_categories=["C"]) | st.sampled_from("ab +~{\n")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode(f"a {text}".encode()) == f"a {text}"


@QUICK
@given(st.lists(st.lists(st.sampled_from(["", "yes", "12 m"]), min_size=3, max_size=3), max_size=4))
def test_a_cell_of_a_pdfs_table_stays_under_its_heading(rows):
    table = [["Tool", "Goggles", "Gloves", "Ear plugs"], ["Saw", "no", "", "no"]]
    table += [[f"Drill {n}", *row] for n, row in enumerate([*filter(any, rows), ["", "", "yes"]])]
    page = "".join(
        f"BT /F 12 Tf {50 + 110 * column} {600 - 20 * line} Td ({cell}) Tj ET "
        for line, row in enumerate(table)
        for column, cell in enumerate(row)
        if cell
    )
    (section,) = read_document("a.pdf", pdf_of([page]))
    header, _, *read = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in section.text.splitlines()
    )
    assert [header, *read] == table


def test_a_footnote_stands_in_the_section_that_cites_it():
    text = "# Booking\n\nIt is free.[^a]\n\n# Parking\n\nUse the yard.\n\n[^a]: Except the lathe.\n"
    booking, parking = read_document("a.md", text.encode())
    assert "Except the lathe" in booking.text and "lathe" not in parking.text
