export const renderLesson = (title, frontmatter = 'match:\n  keywords: [some phrase]', body = '') =>
  `---\n${frontmatter}\n---\n# ${title}\n${body}\n`;

export const renderSkill = (name, body = '', frontmatter = '') =>
  `---\nname: ${name}\ndescription: Works with ${name}\n${frontmatter}\n---\n# ${name}\n${body}\n`;
