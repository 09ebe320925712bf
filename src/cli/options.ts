// Option declarations in yargs' format, and the groups that several commands share.
export const declareFlag = (describe: string) => ({ type: 'boolean', describe }) as const;
export const declareString = (describe: string) => ({ type: 'string', requiresArg: true, describe }) as const;
export const declareNumber = (describe: string) => ({ type: 'number', requiresArg: true, describe }) as const;
export const declareList = (describe: string) => ({ ...declareString(describe), array: true }) as const;
export const declareChoice = <const Choices extends readonly string[]>(choices: Choices, describe: string) =>
  ({ ...declareString(describe), choices }) as const;

export const FILTER_OPTIONS = {
  type: declareChoice(['lesson', 'skill'], 'Only lessons, or only skills'),
  tag: declareList('Only items with this tag (repeatable)'),
  kind: declareString('bug, pitfall, pattern, decision or playbook'),
  status: declareString('Only this status; archived items are hidden otherwise'),
  registry: declareString('Only this registry, or `user` or `project`'),
} as const;

export const SITE_OPTIONS = {
  title: declareString("The catalogue's name; defaults to the repository's"),
  source: declareString("The source in its install commands; defaults to the checkout's remote"),
  'edit-url': declareString("What its edit links start with; defaults to the remote's editor"),
} as const;

export const SUMMARY_OPTIONS = {
  base: declareString('Write a markdown summary of the changes since this git ref'),
  summary: declareString('Also add the summary to this file; defaults to $GITHUB_STEP_SUMMARY'),
} as const;
