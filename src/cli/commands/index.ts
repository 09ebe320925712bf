import type { CommandTable, ListedCommand } from '../command.ts';

function listCommand(group: string, usage: string, summary: string, load: ListedCommand['load']): ListedCommand {
  return { group, usage, summary, load };
}

// biome-ignore format: one command a line
export const COMMANDS: CommandTable = {
  sync: listCommand('Install and update', '[SOURCE]', 'Subscribe to a registry, or update what is installed', () => import('./sync.ts')),
  status: listCommand('Install and update', '', 'Show what sync would do, and your edits', () => import('./status.ts')),
  diff: listCommand('Install and update', '[ID]', 'Show incoming changes, and your edits', () => import('./diff.ts')),
  log: listCommand('Install and update', '', 'Show what arrived and when, and how to go back', () => import('./log.ts')),
  reset: listCommand('Install and update', 'ID', "Go back to the registry's version, keeping a backup", () => import('./reset.ts')),
  registry: listCommand('Install and update', 'list|remove NAME', 'List the subscriptions, or end one', () => import('./registry.ts')),

  setup: listCommand('Connect agents', '[HOST…] [--remove]', 'Configure the hooks and the MCP server in your agents', () => import('./setup.ts')),
  doctor: listCommand('Connect agents', '', 'Check each agent, and say how to fix problems', () => import('./doctor.ts')),
  match: listCommand('Connect agents', '[COMMAND] …', 'Show what would fire and why, and what nearly would', () => import('./match.ts')),
  stats: listCommand('Connect agents', '[ID]', 'Show which lessons work, here or across the team', () => import('./stats.ts')),

  search: listCommand('Find', 'QUERY', 'Search lessons and skills, offline', () => import('./search.ts')),
  list: listCommand('Find', '', 'List lessons and skills', () => import('./list.ts')),
  show: listCommand('Find', 'ID', 'Show one item and where it comes from', () => import('./show.ts')),
  recall: listCommand('Find', 'QUERY', 'Give an agent the best few lessons in full', () => import('./recall.ts')),

  add: listCommand('Write and share', '', 'Save a lesson, which applies at once', () => import('./add.ts')),
  import: listCommand('Write and share', 'FILE…', 'Convert CLAUDE.md, AGENTS.md and rule files into lessons', () => import('./import.ts')),
  scan: listCommand('Write and share', '[PATH…]', "Look for lessons in the agents' transcripts", () => import('./scan.ts')),
  review: listCommand('Write and share', '', 'Accept, edit or reject what a scan found', () => import('./review.ts')),
  triggers: listCommand('Write and share', '[ID --stdin]', 'List lessons that need a better trigger, or save one', () => import('./triggers.ts')),
  promote: listCommand('Write and share', 'ID…', 'Draft a skill from lessons', () => import('./promote.ts')),
  propose: listCommand('Write and share', 'ID…', 'Send items or edits to a registry as one pull request', () => import('./propose.ts')),

  edit: listCommand('Manage', 'ID', 'Change fields of a lesson, or open it in your editor', () => import('./edit.ts')),
  archive: listCommand('Manage', 'ID', 'Silence an item on this machine', () => import('./archive.ts')),
  restore: listCommand('Manage', 'ID', 'Bring an archived item back', () => import('./restore.ts')),
  refresh: listCommand('Manage', '', 'Reload manual edits of synced items', () => import('./refresh.ts')),
  config: listCommand('Manage', '[get|set|explain]', 'Show, explain and change settings', () => import('./config.ts')),
  completion: listCommand('Manage', 'bash|zsh|fish', 'Print a script that completes commands, flags and ids', () => import('./completion.ts')),

  init: listCommand('Run a registry', '[DIR]', 'Turn a directory into a registry, with CI', () => import('./init.ts')),
  include: listCommand('Run a registry', 'SOURCE', "Publish another registry's items at a pinned commit", () => import('./include.ts')),
  validate: listCommand('Run a registry', '[PATH…]', 'Check a registry, or single files', () => import('./validate.ts')),
  test: listCommand('Run a registry', '[DIR]', "Run the lessons' examples, and replay real calls", () => import('./test.ts')),
  preview: listCommand('Run a registry', '[DIR]', 'Browse the catalogue on this machine while you edit', () => import('./preview.ts')),
  build: listCommand('Run a registry', '[DIR] --out DIR', 'Write the manifest, index and content as static files', () => import('./build.ts')),
  publish: listCommand('Run a registry', '[DIR]', 'Push the manifest and indexes to their branches', () => import('./publish.ts')),

  hook: listCommand('Run by agents, once set up', 'HOST', "Answer an agent's hook", () => import('./hook.ts')),
  mcp: listCommand('Run by agents, once set up', '', 'Serve search, recall and show over MCP', () => import('./mcp.ts')),
};
