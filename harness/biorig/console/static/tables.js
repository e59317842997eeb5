// On a phone a table's rows become cards, in which each cell needs its column's title.

export function labelCells(within) {
  for (const table of within.querySelectorAll("[role=group] > table")) {
    const titles = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
    for (const cell of table.querySelectorAll("tbody td")) cell.dataset.title = titles[cell.cellIndex];
  }
  return within;
}

labelCells(document);
