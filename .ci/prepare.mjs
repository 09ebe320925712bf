// npm's `prepare` step. When npm installs from git with --global, it passes that flag on to the install of the build
// tools, which then never arrive. It also leaves a link into its temporary clone, unless told to --install-links.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const { npm_config_global, npm_config_install_links, _PACOTE_NO_PREPARE_: isTemporaryClone } = process.env;
if (isTemporaryClone && npm_config_global === 'true' && npm_config_install_links !== 'true') {
  console.error('npm cannot install this from git with --global alone. Add --install-links.');
  process.exit(1);
}

// `npm pack` prints the tarball's name on stdout, and scripts read it.
const run = (command) => execSync(command, { stdio: ['ignore', 'pipe', 'inherit'] });
try {
  if (!existsSync('node_modules/rolldown')) run('npm ci --global=false --include=dev --ignore-scripts --prefix .');
  run('npm run build --global=false');
} catch ({ stdout }) {
  console.error(String(stdout));
  process.exit(1);
}
