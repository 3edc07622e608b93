export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : noun.replace(/(?<![aeou])y$/, "ie").concat("s")}`;
}
