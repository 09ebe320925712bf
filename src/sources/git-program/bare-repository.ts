// The bare repository that the git executable fetches into. Only its objects, its `shallow` file and two records
// persist. Everything else is rewritten before use, so that a store committed to a project cannot configure git.
import { lstatSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MAX_PACKS, UPDATE_SIZE_MARGIN_BYTES } from '../git/store-limits.ts';
import { tryRunGit } from '../git/subprocess.ts';
import { pruneDirectory, readRecord, removeRecursively, tryReadFile, writeRecord } from '../store.ts';
import { measureObjects } from './run-transfer.ts';

interface State {
  isSha256: boolean;
  /** The commits whose complete trees are stored, oldest first. */
  commits: string[];
  /** The last fetched commit of the index branch. */
  indexCommit?: string;
  /** The size of the objects after the first download or the last compaction. */
  baseBytes?: number;
}

export class BareRepository {
  readonly directory: string;
  readonly #address: string;
  state: State;

  constructor(directory: string, address: string) {
    this.directory = directory;
    this.#address = address;
    const hasDirectories = ['', 'objects', 'objects/pack'].every((path) => isDirectory(join(directory, path)));
    const state = hasDirectories ? readRecord<State>(join(directory, 'state'), address) : undefined;
    this.state = state ?? { isSha256: false, commits: [] };
    if (state) this.#writeMetadata();
    else this.clear();
  }

  clear(isSha256 = this.state.isSha256): void {
    this.state = { isSha256, commits: [] };
    removeRecursively(this.directory);
    mkdirSync(join(this.directory, 'objects', 'pack'), { recursive: true });
    this.#writeMetadata();
  }

  /** Returns the object id that the last fetch wrote to `ref`. */
  readRef(ref: string): string | undefined {
    return tryReadFile(join(this.directory, ref))?.toString().trim();
  }

  async addCommit(commit: string): Promise<void> {
    const { state, directory } = this;
    state.commits = [...state.commits.filter((other) => other !== commit), commit];
    const totalBytes = measureObjects(directory);
    const maxBytes = 2 * (state.baseBytes ?? totalBytes) + UPDATE_SIZE_MARGIN_BYTES;
    if (state.commits.length > MAX_PACKS || totalBytes > maxBytes) {
      Object.assign(state, { commits: [commit], baseBytes: undefined });
      this.saveState();
      this.#writeMetadata();
      await tryRunGit(['-c', 'core.hooksPath=no-hooks', 'gc', '--quiet', '--prune=now'], {
        cwd: directory,
        env: { GIT_DIR: directory },
      });
    }
    state.baseBytes ??= measureObjects(directory);
    this.saveState();
  }

  saveState(): void {
    writeRecord(join(this.directory, 'state'), this.#address, this.state);
  }

  #writeMetadata(): void {
    const { directory } = this;
    const { isSha256, commits, indexCommit } = this.state;
    pruneDirectory(directory, ['objects', 'shallow', 'state', 'trees']);
    removeRecursively(join(directory, 'objects', 'info'));
    const packDirectory = join(directory, 'objects', 'pack');
    pruneDirectory(
      packDirectory,
      readdirSync(packDirectory).filter((name) => /^pack-\w+\.(pack|idx|rev)$/.test(name)),
    );
    mkdirSync(join(directory, 'refs'));
    // Git offers these refs to the server, which then sends only what differs from them.
    const refs = Object.entries({ index: indexCommit, latest: commits.at(-1) }).filter(([, oid]) => oid);
    const extensions = isSha256 ? '[extensions]\nobjectformat = sha256\n' : '';
    const files = {
      HEAD: 'ref: refs/heads/unborn\n',
      config: `[core]\nbare = true\nlogallrefupdates = false\nrepositoryformatversion = ${Number(isSha256)}\n${extensions}`,
      'packed-refs': refs.map(([name, oid]) => `${oid} refs/stored/${name}\n`).join(''),
    };
    for (const [name, content] of Object.entries(files)) writeFileSync(join(directory, name), content);
  }
}

function isDirectory(path: string): boolean {
  try {
    return lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}
