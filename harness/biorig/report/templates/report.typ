// Sets the blocks of blocks.py. Strings from the JSON are only ever shown, never evaluated.
#let doc = json("document.json")

#let ink = rgb("#1b2430")
#let accent = rgb("#1f3a5f")
#let hairline = 0.4pt + rgb("#cfd5dd")
#let tones = (plain: ink, quiet: rgb("#586374"), good: rgb("#116932"), bad: rgb("#b3261e"), open: rgb("#8a5a00"))
#let wash(tone) = tones.at(tone).lighten(93%)

#let cut(words, most) = {
  let letters = words.clusters()
  if letters.len() > most { letters.slice(0, most - 13).join() + "…" + letters.slice(-12).join() } else { words }
}

// A word too long for its column may break anywhere, unless it runs from right to left.
#let flowing(words, longest: 17) = {
  let words = words.replace("\t", " ") // a tab would take no room
  let long = regex("[^-\\s\\p{Arabic}\\p{Hebrew}]{" + str(longest) + ",}")
  if not words.contains(long) { return words }
  show long: word => word.text.clusters().chunks(4).map(part => box(part.join())).join()
  words
}

#let label(words) = text(font: doc.fonts.slice(1), size: 6.6pt, tracking: 0.9pt, weight: "bold", words)
#let picture(name, ..options) = image(read("image-" + str(doc.images.position(each => each == name)), encoding: none), fit: "contain", ..options)

#let gauge(g) = box(width: 100%, height: 7pt, {
  place(horizon, line(length: 100%, stroke: hairline))
  place(horizon, dx: g.low * 100%, rect(width: (g.high - g.low) * 100%, height: 4pt, fill: accent.lighten(68%)))
  place(horizon, dx: g.value * 100% - 2pt, circle(radius: 2pt, fill: accent))
  if g.limit != none { place(horizon, dx: g.limit * 100%, rect(width: 0.9pt, height: 9pt, fill: tones.bad)) }
})

#let cell(c, longest: 17) = {
  if c.gauge != none { return gauge(c.gauge) }
  let style = (fill: tones.at(c.tone), weight: if c.strong { "bold" } else { "regular" })
  if c.mono { style += (font: ("DejaVu Sans Mono", ..doc.fonts), size: 7.6pt) }
  text(..style, flowing(c.text, longest: longest))
  if c.note != "" {
    linebreak()
    text(size: 8.3pt, fill: tones.quiet, flowing(c.note, longest: longest + 2))
  }
}

#let badge(c) = box(fill: wash(c.tone), inset: (x: 6pt, y: 4pt), radius: 2pt, text(size: 10pt, weight: "bold", fill: tones.at(c.tone), c.text))
#let caption(words) = text(size: 8.5pt, fill: tones.quiet, flowing(words, longest: 60))

// A short table stays in one piece.
#let together(rows, body) = block(above: 11pt, below: 12pt, if rows.len() > 12 { body } else {
  layout(page => block(breakable: measure(body, width: page.width).height > 95mm, body))
})

// Pictures in rows. Each is as large as its column and `height` allow, with its caption under it.
#let pictures(figures, columns, height, of: "") = grid(
  columns: columns,
  gutter: 8pt,
  ..figures.map(f => grid.cell(breakable: false, layout(column => {
    let words = (f.caption, f.remark).filter(each => each != "").join(" ")
    let natural = measure(picture(f.image))
    let width = calc.min(column.width, height * (natural.width / natural.height))
    block(below: 5pt, picture(f.image, width: width, alt: if words == none { of } else { words }))
    if words != none { text(size: 8.5pt, fill: tones.quiet, flowing(words, longest: 20)) }
  }))),
)

#let blocks = (
  gallery: b => block(above: 10pt, below: 12pt, if b.small { pictures(b.figures, (1fr,) * 6, 22mm) } else { pictures(b.figures, (1fr, 1fr), 62mm) }),
  card: b => layout(page => {
    set text(size: 9.5pt)
    let about = {
      block(below: 6pt, text(weight: "bold", flowing(b.name, longest: 36)))
      grid(columns: (21mm, 1fr), row-gutter: 5pt, ..b.rows.map(((name, value)) => (text(fill: tones.quiet, name), cell(value, longest: 30))).flatten())
    }
    let beside = pictures(b.figures, (36mm,) * calc.min(b.figures.len(), 2), 27mm, of: b.name)
    let card = block(stroke: (top: hairline), inset: (top: 6pt), grid(columns: (1fr, auto), column-gutter: 12pt, about, beside))
    block(breakable: measure(card, width: page.width).height > 95mm, card)
  }),
  heading: b => {
    let words = flowing(b.text, longest: 36)
    if b.number == "" { return heading(level: if b.level == 0 { 1 } else { 2 }, outlined: false, text(size: 11pt, words)) }
    let title = heading(level: b.level, numbering: (..) => b.number + h(4pt), words)
    if b.badge == none { return title }
    block(above: 22pt, below: 10pt, sticky: true, grid(columns: (1fr, auto), column-gutter: 10pt, align: horizon, title, badge(b.badge)))
  },
  paragraph: b => if b.tone == "quiet" { par(caption(b.text)) } else { par(text(fill: tones.at(b.tone), flowing(b.text, longest: 60))) },
  notice: b => block(width: 100%, fill: wash(b.tone), stroke: (left: 4pt + tones.at(b.tone)), inset: (x: 14pt, y: 12pt), above: 16pt, {
    set par(spacing: 7pt)
    par(label(text(fill: tones.quiet)[VERDICT]))
    par(text(size: 26pt, weight: "bold", fill: tones.at(b.tone), b.word))
    v(2pt)
    for line in b.lines { par(cell(line, longest: 60)) }
  }),
  facts: b => together(b.rows, {
    set text(size: 9.5pt)
    table(
      columns: (26fr, 74fr),
      stroke: (_, y) => (top: if y > 0 { hairline }),
      ..b.rows.map(((name, value)) => (text(fill: tones.quiet, flowing(name, longest: 24)), cell(value, longest: if value.mono { 70 } else { 46 }))).flatten(),
    )
  }),
  table: b => {
    let whole = b.columns.map(c => c.width).sum()
    // About as many capitals as each column has room for.
    let room = b.columns.map(c => calc.max(10, int(c.width / whole * 78)))
    together(b.rows, {
      set text(size: 9.3pt)
      block(below: 6pt, table(
        columns: b.columns.map(c => c.width * 1fr),
        align: (x, y) => (if b.columns.at(x).numeric { right } else { left }) + (if y == 0 { bottom } else { top }),
        inset: (x, _) => (y: 4pt, right: 4pt, left: if x > 0 and b.columns.at(x - 1).numeric and not b.columns.at(x).numeric { 12pt } else { 4pt }),
        fill: (_, y) => if y == 0 { accent.lighten(92%) },
        stroke: (bottom: hairline, rest: none),
        table.header(..b.columns.zip(room).map(((c, n)) => text(size: 8.5pt, weight: "bold", fill: accent, flowing(c.title, longest: n)))),
        ..b.rows.map(row => row.zip(room).map(((c, n)) => table.cell(breakable: c.text.len() + c.note.len() > 300, cell(c, longest: n)))).flatten(),
      ))
      if b.caption != "" { caption(b.caption) }
    })
  },
  figure: b => block(breakable: false, above: 12pt, below: 12pt, width: 100%, {
    align(center, picture(b.image, height: 68mm, alt: b.caption))
    v(-4pt)
    caption(b.caption)
  }),
)

#set document(title: doc.title + ": " + doc.toe, author: if doc.lab == "" { () } else { doc.lab }, keywords: doc.marks)
#set text(font: doc.fonts, fallback: false, size: 10.3pt, fill: ink, lang: "en", region: "GB", dir: ltr, hyphenate: false, number-width: "tabular")
#set par(leading: 0.52em, spacing: 0.95em)
#set table(inset: (x: 4pt, y: 4.2pt))
#show heading: set text(fill: accent)
#show heading: set block(above: 14pt, below: 7pt)
#show heading.where(level: 1, outlined: true): it => block(above: 24pt, below: 10pt, width: 100%, sticky: true, stroke: (bottom: 0.7pt + accent), inset: (bottom: 5pt), text(size: 14pt, it))
#show heading.where(level: 2): set text(size: 12pt)
#set page(
  paper: "a4",
  margin: (x: 22mm, top: 24mm, bottom: 22mm),
  header: context {
    set text(size: 8.5pt, fill: tones.quiet)
    let marks = doc.marks.map(mark => box(fill: rgb("#fdf0c2"), stroke: 0.5pt + tones.open, inset: (x: 5pt, y: 3pt), label(text(fill: rgb("#6b4500"), mark))))
    grid(columns: (1fr, auto), align: horizon, column-gutter: 8pt, if here().page() > 1 { flowing(cut(doc.toe, 48)) }, marks.join(h(4pt)))
  },
  footer: context {
    set text(size: 8.5pt, fill: tones.quiet)
    let names = (cut(doc.lab, 44), "Report " + cut(doc.id, 48)).filter(name => name != "")
    grid(columns: (1fr, auto), column-gutter: 14pt, flowing(names.join(" · "), longest: 60), [Page #here().page() of #counter(page).final().first()])
  },
)

#let letterhead = [
  #if doc.lab != "" {
    grid(
      columns: (1fr, auto),
      column-gutter: 16pt,
      {
        text(size: 12.5pt, weight: "bold", fill: accent, flowing(doc.lab, longest: 40))
        linebreak()
        text(size: 9pt, fill: tones.quiet, flowing(doc.address.replace("\n", " · "), longest: 50))
      },
      if doc.logo != none { context {
        let natural = measure(picture(doc.logo))
        if natural.width / natural.height > 48 / 15 { picture(doc.logo, width: 48mm, alt: doc.lab) } else { picture(doc.logo, height: 15mm, alt: doc.lab) }
      } },
    )
    v(-2pt)
  }
  #line(length: 100%, stroke: 1.4pt + accent)
  #v(8pt)
]

#let title-page = [
  #letterhead
  #block(below: 11pt, text(size: 13pt, fill: accent, flowing(doc.title, longest: 50)))
  #block(below: 11pt, text(size: if doc.toe.len() > 90 { 15pt } else if doc.toe.len() > 40 { 19pt } else { 25pt }, weight: "bold", flowing(doc.toe, longest: 26)))
  #text(fill: tones.quiet, flowing(doc.subtitle, longest: 60))
  #for b in doc.front { blocks.at(b.kind)(b) }
]

#let letter() = [
  #letterhead
  #grid(
    columns: (1fr, 1fr),
    column-gutter: 16pt,
    if doc.to.text != "" { cell(doc.to, longest: 36) },
    align(right, text(size: 9.5pt, doc.references.map(((name, words)) => text(fill: tones.quiet, name) + h(6pt) + flowing(words, longest: 36)).join(linebreak()))),
  )
  #block(above: 18pt, below: 4pt, text(size: 17pt, weight: "bold", fill: accent, doc.title))
  #for b in doc.front { blocks.at(b.kind)(b) }
  #block(above: 40pt, width: 75mm, stroke: (top: 0.5pt + ink), inset: (top: 5pt), cell(doc.signed, longest: 36))
]

// Long text shrinks a page by the first of `sizes` that makes it fit.
#let on-one-page(content, sizes) = layout(page => {
  let at(size) = block(width: page.width / size, content)
  let size = sizes.find(size => measure(at(size)).height * size <= page.height)
  if size in (1, none) { content } else { scale(size * 100%, reflow: true, origin: top + left, at(size)) }
})

#if "signed" in doc { on-one-page(letter(), range(100, 20, step: -4).map(size => size / 100)) } else {
  on-one-page(title-page, range(100, 64, step: -4).map(size => size / 100))
  pagebreak()
  show outline.entry: it => link(it.element.location(), it.indented(it.prefix(), it.inner()))
  set outline.entry(fill: repeat(text(fill: tones.quiet)[.], gap: 3pt))
  outline(title: text(size: 14pt)[Contents], depth: 2)
  for (b, next) in doc.body.zip((doc.body + (none,)).slice(1)) {
    let leads = b.kind == "paragraph" and next != none and next.kind == "figure"
    if leads { block(sticky: true, blocks.at(b.kind)(b)) } else { blocks.at(b.kind)(b) }
  }
  v(10pt)
  align(center, label(text(fill: tones.quiet)[END OF REPORT]))
}
