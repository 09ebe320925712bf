// The questions that a manual sync asks on a terminal.
import { confirm, isCancel, select } from '@clack/prompts';
import { LessonsError } from '../format/errors.ts';
import { formatList } from '../format/format-list.ts';
import type { CodeConfirmation, UpdatePolicy } from '../sync/resolve-sync-state.ts';
import { escapeControlCharacters } from './output.ts';

const MAX_LISTED_IDS = 10;

export async function askUpdatePolicy(registry: string): Promise<UpdatePolicy> {
  const policy = await select<UpdatePolicy>({
    message: `How should background updates from ${registry} arrive?`,
    options: [
      { value: 'review', label: 'review: skills, guards and `always` lessons wait for me' },
      { value: 'auto', label: 'auto: only code waits for me; for a registry that my team controls' },
    ],
  });
  return assertAnswered(policy);
}

export async function askToInstallCode({ ids, movedRegistries }: CodeConfirmation): Promise<boolean> {
  const sentences = [
    movedRegistries && `${movedRegistries.join(', ')} changed after \`lessons diff\` showed it.`,
    ids.length > 0 && `${formatList(ids, MAX_LISTED_IDS)} can run code or grant a permission.`,
    'Install?',
  ];
  const message = escapeControlCharacters(sentences.filter(Boolean).join(' '));
  return assertAnswered(await confirm({ message, initialValue: false }));
}

function assertAnswered<T>(answer: T): Exclude<T, symbol> {
  if (isCancel(answer)) throw new LessonsError('cancelled', 'Cancelled; nothing was installed');
  return answer as Exclude<T, symbol>;
}
