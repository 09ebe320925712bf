// Sorts the usage table by the column whose header is clicked.
const headers = [...document.querySelectorAll<HTMLTableCellElement>('th[data-sortable]')];
const collator = new Intl.Collator('en', { numeric: true });

function sortRows(header: HTMLTableCellElement): void {
  const isAscending = header.ariaSort ? header.ariaSort === 'descending' : header.cellIndex === 0;
  for (const other of headers) other.ariaSort = null;
  header.ariaSort = isAscending ? 'ascending' : 'descending';
  const body = document.querySelector('tbody') as HTMLTableSectionElement;
  const getValue = ({ cells }: HTMLTableRowElement): string => {
    const cell = cells[header.cellIndex] as HTMLTableCellElement;
    return cell.dataset.value ?? cell.textContent;
  };
  body.append(...[...body.rows].sort((a, b) => (isAscending ? 1 : -1) * collator.compare(getValue(a), getValue(b))));
}

for (const header of headers) {
  const button = Object.assign(document.createElement('button'), { textContent: header.textContent });
  button.addEventListener('click', () => sortRows(header));
  header.replaceChildren(button);
}
