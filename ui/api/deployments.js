/** The routes of deployments, and of their predictions. */
/** @import { Size } from './queue.js' */
import { request } from './session.js';

/**
 * @typedef {{id: string, model_id: string, status: string, reason?: string, node?: string, attempts: number}} Replica
 * @typedef {{name: string, created_ms: number}} DeploymentToken
 *
 * @typedef {object} Deployment
 * @property {string} name
 * @property {string} status
 * @property {string} [reason]
 * @property {string} model_id
 * @property {string} path
 * @property {number} replicas how many are wanted
 * @property {number} ready
 * @property {Size} size
 * @property {number} created_ms
 * @property {{model_id: string, reason: string}} [failed_update]
 * @property {Replica[]} members
 * @property {DeploymentToken[]} [tokens]
 *
 * @typedef {{name: string, datatype: string, shape: number[], values?: string[]}} Input
 * @typedef {{inputs: Input[], classes?: string[], properties: {takes: string}}} Metadata
 * @typedef {{name: string, shape: number[], data: (string | number)[]}} Output
 */

const PATH = '/v1/deployments';

/** @param {string} name */
const pathOf = (name) => `${PATH}/${encodeURIComponent(name)}`;

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Deployment[]>}
 */
export const listDeployments = async (signal) => (await request(PATH, { signal })).deployments;

/**
 * @param {{model_id: string, name?: string, replicas?: number, path?: string}} json
 * @returns {Promise<Deployment>}
 */
export const deploy = (json) => request(PATH, { method: 'POST', json });

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
export function deploymentApi(name, signal) {
  const model = `${pathOf(name)}/model`; // as /v2/models/NAME, to which the session's cookie is not sent
  return {
    /** @returns {Promise<Deployment>} */
    load: () => request(pathOf(name), { signal }),
    /** @param {number} replicas */
    scale: (replicas) => request(pathOf(name), { method: 'PATCH', json: { replicas }, signal }),
    remove: () => request(pathOf(name), { method: 'DELETE', signal }),
    /**
     * @param {string} token its name
     * @returns {Promise<{token: string}>}
     */
    addToken: (token) => request(`${pathOf(name)}/tokens`, { method: 'POST', json: { name: token }, signal }),
    /** @param {string} token its name */
    revokeToken: (token) => (
      request(`${pathOf(name)}/tokens/${encodeURIComponent(token)}`, { method: 'DELETE', signal })),
    /** @returns {Promise<Metadata>} */
    metadata: () => request(model, { signal }),
    /**
     * @param {Blob} form
     * @returns {Promise<{outputs: Output[]}>}
     */
    infer: (form) => request(`${model}/infer`, { method: 'POST', form, signal }),
  };
}

/** @typedef {ReturnType<typeof deploymentApi>} DeploymentApi */
