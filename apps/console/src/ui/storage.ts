// Browser storage that never throws. If storage is blocked or full, values are just lost at the next reload.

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
    // Remove first, so that the old value does not come back if there is no room for the new one.
    window[area].removeItem(`anabranch.${name}`);
    if (value !== undefined) window[area].setItem(`anabranch.${name}`, value);
  } catch {
    // Browser storage is blocked or full. The page still has the value in memory until it is reloaded.
  }
}
