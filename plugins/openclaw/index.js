// The plugin's code is in the anabranch package, and commands.json says where that is.

import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export default {
  id: 'anabranch',
  name: 'Anabranch',

  // OpenClaw does not wait for this function, so the code is loaded with `require`.
  register(api) {
    const { hook, code } = JSON.parse(readFileSync(join(api.rootDir, 'commands.json'), 'utf8'));
    const file = fileURLToPath(new URL('plugin/register.js', code));
    if (!existsSync(file))
      throw new Error(
        'Anabranch has been moved or removed. Run "anabranch openclaw install" again.',
      );
    // OpenClaw's own modules can be imported only from a plugin's folder.
    const importSdk = (name) => import(`openclaw/plugin-sdk/${name}`);
    createRequire(import.meta.url)(file).register(api, hook, importSdk);
  },
};
