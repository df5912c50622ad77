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

/** No name resolves but one for loopback, by which a page is not a secure context. */
export const LAUNCH = {
  executablePath: BROWSER,
  args: ['--host-resolver-rules=MAP console.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
};
