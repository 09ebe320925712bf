import type { CommandTable } from './command.ts';

/** Returns the completions of the last of `words`. If there are none, the shell completes file names. */
export async function listCompletions(words: string[], table: CommandTable): Promise<string[]> {
  const prefix = words.at(-1) ?? '';
  return (await listCandidates(words.slice(0, -1), prefix, table)).filter((candidate) => candidate.startsWith(prefix));
}

async function listCandidates([name, ...earlier]: string[], prefix: string, table: CommandTable): Promise<string[]> {
  if (name === undefined) return Object.keys(table);
  const listed = Object.hasOwn(table, name) ? table[name] : undefined;
  if (!listed) return [];
  const { options = {} } = (await listed.load()).default;
  const pending = options[earlier.at(-1)?.replace(/^--|.*/, '') ?? ''];
  if (pending && pending.type !== 'boolean') return pending.choices?.map(String) ?? [];
  if (prefix.startsWith('-'))
    return [...Object.keys(options).filter((option) => !options[option]?.hidden), 'json', 'help'].map(
      (option) => `--${option}`,
    );

  const [verb] = earlier.filter((word) => !word.startsWith('-'));
  const verbs = /^\[?([a-z]+(?:\|[a-z]+)+)/.exec(listed.usage)?.[1]?.split('|');
  if (verbs && verb === undefined) return verbs;
  const api = await import('../api/index.ts');
  if (name === 'config') return (await api.listSettings()).map((setting) => setting.name);
  if (name === 'registry') return (await api.listRegistries()).map((registry) => registry.name);
  if (/\bHOST\b/.test(listed.usage)) return (await import('../hosts/registry.ts')).HOST_NAMES;
  if (!/^\[?ID\b/.test(listed.usage)) return [];
  // Commands accept any suffix of an id, so the last segment is a candidate too.
  const ids = (await api.list({ status: name === 'restore' ? 'archived' : undefined })).map(({ id }) => id);
  return [...new Set(ids.flatMap((id) => (prefix && !id.startsWith(prefix) ? id.slice(id.lastIndexOf('/') + 1) : id)))];
}
