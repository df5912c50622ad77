// A browser may forbid storage, or have no room left in it. The page then only forgets sooner.

type Area = 'localStorage' | 'sessionStorage';

export function readStorage(area: Area, name: string): string | undefined {
  try {
    return window[area].getItem(`anabranch.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function writeStorage(area: Area, name: string, value: string | undefined): void {
  try {
    // First, so that an older value does not come back when the new one finds no room.
    window[area].removeItem(`anabranch.${name}`);
    if (value !== undefined) window[area].setItem(`anabranch.${name}`, value);
  } catch {
    // Nothing depends on it until the next reload.
  }
}
