import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const NAMES = ['google-chrome', 'chromium', 'chromium-browser'];
const { ANABRANCH_TEST_BROWSER, PATH = '' } = process.env;

/** The path of Chromium or Chrome, if there is one. */
export const BROWSER =
  ANABRANCH_TEST_BROWSER ||
  NAMES.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name))).find(
    existsSync,
  );
