/** @import { Page } from './lib/router.js' */
import { accountView } from './views/account/account.js';
import { auditView } from './views/account/audit.js';
import { usersView } from './views/account/users.js';
import { compareView } from './views/compare/compare.js';
import { bucketView } from './views/data/bucket.js';
import { bucketsView } from './views/data/buckets.js';
import { jobView } from './views/job/job.js';
import { jobsView } from './views/jobs/jobs.js';
import { notFoundView } from './views/not-found.js';
import { queueView } from './views/queue/queue.js';
import { deploymentView } from './views/serving/deployment.js';
import { deploymentsView } from './views/serving/list.js';
import { submitView } from './views/submit/submit.js';
import { usageView } from './views/usage.js';

/**
 * The first row that matches is shown.
 * @type {Page[]}
 */
export const pages = [
  { path: /^(\/ui(\/jobs)?)?$/, title: 'Jobs', section: '/ui/jobs', view: jobsView },
  { path: /^\/ui\/jobs\/(?<id>[\w-]+)(\/(?<tab>[^/]+))?$/, title: 'Job', section: '/ui/jobs', view: jobView },
  { path: /^\/ui\/queue$/, title: 'Queue', section: '/ui/queue', view: queueView },
  { path: /^\/ui\/deployments$/, title: 'Deployments', section: '/ui/deployments', view: deploymentsView },
  { path: /^\/ui\/deployments\/(?<name>[\w-]+)$/, title: 'Serving', section: '/ui/deployments', view: deploymentView },
  { path: /^\/ui\/compare$/, title: 'Compare', section: '/ui/compare', view: compareView },
  { path: /^\/ui\/data$/, title: 'Data', section: '/ui/data', view: bucketsView },
  { path: /^\/ui\/data\/(?<name>[\w.-]+)$/, title: 'Bucket', section: '/ui/data', view: bucketView },
  { path: /^\/ui\/submit$/, title: 'New job', section: '/ui/submit', view: submitView },
  { path: /^\/ui\/usage$/, title: 'Usage', section: '/ui/usage', view: usageView },
  { path: /^\/ui\/account$/, title: 'Account', view: accountView },
  { path: /^\/ui\/audit$/, title: 'Audit trail', view: auditView },
  { path: /^\/ui\/users$/, title: 'Users', view: usersView },
  { path: /^/, title: 'No such page', view: notFoundView },
];
