import { chromium } from 'playwright-core';
import { BROWSER } from './find-browser.js';

/** Only `console.test` resolves. It leads to loopback, and lets a test open the console outside a secure context. */
const RESOLVER_RULES = 'MAP console.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';

export const launchBrowser = () =>
  chromium.launch({ executablePath: BROWSER, args: [`--host-resolver-rules=${RESOLVER_RULES}`] });
