// Applies the two substitutions that rolldown.config.ts makes in isomorphic-git, so that in-process tests run the same
// inflate and hash code as the bundle. inflate.test.ts checks both sides.
import { createRequire } from 'node:module';
import nativePako from '../../src/sources/git/inflate.ts';

const requireFromGit = createRequire(createRequire(import.meta.url).resolve('isomorphic-git'));
Object.assign(requireFromGit('pako'), nativePako);
Object.defineProperty(crypto, 'subtle', { value: undefined, configurable: true });
