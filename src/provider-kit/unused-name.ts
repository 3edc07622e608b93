/** The wanted name, or else the first of `name-2`, `name-3` and so on that is not taken. */
export function unusedName(wanted: string, taken: string[], count = 1): string {
  const name = count === 1 ? wanted : `${wanted}-${count}`;
  return taken.includes(name) ? unusedName(wanted, taken, count + 1) : name;
}
