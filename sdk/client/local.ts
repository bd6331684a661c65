// What the site's pages leave for each other in `localStorage`.

export function keep(key: string, value: object): void {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    // Storage is blocked or full. The open tabs share a worker all the same.
  }
}

export function kept<Value extends object>(key: string): Partial<Value> | undefined {
  try {
    return (JSON.parse(localStorage.getItem(key) ?? '') as Value | null) ?? undefined;
  } catch {
    return undefined;
  }
}
