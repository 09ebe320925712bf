// CI for each forge. A pull request runs with no secrets and cannot write; only the default branch publishes.
export interface WorkflowOptions {
  /** What `npm pack` is given. */
  tool: string;
  site: boolean;
}

// npm cannot install a git package that needs a build globally, but it can pack one. From version 12 it fetches from
// git or a URL only when told to.
const INSTALL = [
  'packed=$(mktemp -d)',
  'npm pack --allow-git=all --allow-remote=all --pack-destination "$packed" "$TOOL_SOURCE"',
  'npm install --global "$packed"/*.tgz',
];

const formatExpression = (text: string): string => `\${{ ${text} }}`;

export function renderActionsWorkflow(forge: 'github' | 'gitea', { tool, site }: WorkflowOptions): string {
  // Later versions need a newer runner than many Gitea servers have.
  const version = forge === 'github' ? 'v6' : 'v4';
  const renderSetupSteps = (...inputs: string[]): string => `      - uses: actions/checkout@${version}
        with:
${inputs.map((input) => `          ${input}`).join('\n')}
      - uses: actions/setup-node@${version}
        with:
          node-version: 24
      - name: Install lessons
        run: |
${INSTALL.map((line) => `          ${line}`).join('\n')}`;

  const pages = `
  site:
    needs: publish
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency: pages
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${formatExpression('steps.deploy.outputs.page_url')}
    steps:
${renderSetupSteps('# The tip, as runs may end out of order.', `ref: ${formatExpression('github.ref')}`, 'persist-credentials: false')}
      - run: lessons build --site --out _site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _site
          # Other installers read .well-known.
          include-hidden-files: true
      - id: deploy
        uses: actions/deploy-pages@v5
`;

  return `name: Registry

on:
  pull_request:
  push:

permissions:
  contents: read

env:
  # Change this to upgrade lessons.
  TOOL_SOURCE: '${tool}'

jobs:
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
${renderSetupSteps('fetch-depth: 0', 'persist-credentials: false')}
      - run: lessons validate --changed --base "origin/$GITHUB_BASE_REF"
      - run: lessons test --changed --base "origin/$GITHUB_BASE_REF"

  publish:
    if: github.event_name == 'push' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
${renderSetupSteps('fetch-depth: 0')}
      - run: lessons publish
${site && forge === 'github' ? pages : ''}`;
}

export function renderGitlabPipeline({ tool, site }: WorkflowOptions): string {
  const onDefaultBranch = `  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH`;
  // GitLab checks out no branch, so the build could only guess where an item is edited.
  const pages = `
pages:
  needs: [publish]
${onDefaultBranch}
  script:
    - lessons build --site --out public --edit-url "$CI_PROJECT_URL/-/edit/$CI_DEFAULT_BRANCH"
  artifacts:
    paths: [public]
`;

  return `variables:
  # Change this to upgrade lessons.
  TOOL_SOURCE: '${tool}'
  GIT_DEPTH: '0'

default:
  image: node:24
  before_script:
${INSTALL.map((line) => `    - ${line}`).join('\n')}

check:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - lessons validate --changed --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --summary summary.md
    - lessons test --changed --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --summary summary.md
  artifacts:
    when: always
    expose_as: Lessons summary
    paths: [summary.md]

# Set PUBLISH_TOKEN, as a protected and masked variable, to an access token that may write to the repository.
publish:
${onDefaultBranch}
  script:
    - login="gitlab-ci-token:\${PUBLISH_TOKEN:-$CI_JOB_TOKEN}"
    - lessons publish --remote "$CI_SERVER_PROTOCOL://$login@\${CI_PROJECT_URL#*://}.git"
${site ? pages : ''}`;
}
