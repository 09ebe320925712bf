import { type ShownItem, showItem } from '../../api/show.ts';
import { defineCommand } from '../command.ts';
import { formatInstallHint, listAnnotations } from '../print-listing.ts';

export default defineCommand({
  argumentRange: [1, 1],
  examples: [
    ['lessons show stash-untracked', 'Any unambiguous suffix of an id is accepted'],
    ['lessons show starter:git/stash-untracked', 'Exactly this one'],
  ],
  async run({ words: [id = ''] }, out) {
    const item = await showItem(id);
    out.result(item, () => {
      out.line(['cyan', `${item.source}:${item.id}`], '  ', ['bold', item.title]);
      for (const [label, text] of listFields(item))
        if (text) out.line(['dim', label.padEnd(13)], text.replace(/\s+/g, ' '));
      out.line();
      out.text(item.body.trim());
    });
  },
});

function formatIncomingHint({ home, incoming }: ShownItem): string {
  return `Install it with: lessons sync${home === 'project' && incoming ? ' --project --update' : ''}`;
}

function formatIncludeOrigin({ includedFrom }: ShownItem): string | null {
  if (!includedFrom) return null;
  const { name, source, path, commit } = includedFrom;
  return `${name} (${source}${path ? `, in ${path}` : ''}) at ${commit}`;
}

function listFields(item: ShownItem): [string, string | null | false][] {
  const isLesson = item.type === 'lesson';
  const triggers = Object.entries(item.match).map(([key, value]): [string, string] => [
    key,
    [value]
      .flat()
      .map((entry) => JSON.stringify(entry))
      .join(', '),
  ]);
  return [
    ['description', item.description],
    ['registry', item.registry && `${item.registry} (${item.location})`],
    ['commit', item.commit],
    ['origin', formatIncludeOrigin(item)],
    ['digest', item.digest ?? null],
    ['revoked', item.revoked ?? null],
    [
      'path',
      item.path ?? (!item.revoked && (item.held || item.incoming ? formatIncomingHint(item) : formatInstallHint(item))),
    ],
    ['held', item.held ? `${item.held}; see \`lessons diff ${item.id}\`` : null],
    ['note', [listAnnotations(item), item.shadowed && 'shadowed by another item'].filter(Boolean).join(', ')],
    ['kind', item.kind],
    ['priority', isLesson && String(item.priority)],
    ['tags', item.tags.join(', ')],
    ['scope', item.scope.join(', ')],
    ['when', item.when ? JSON.stringify(item.when) : null],
    ['depends', item.depends.join(', ')],
    ['files', item.files.length > 1 && item.files.map(({ path }) => path).join(', ')],
    ...triggers,
  ];
}
