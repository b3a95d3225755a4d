import { expect, expectAccessible, link, test } from './fixtures.js';
import { finish, submit } from './platform.js';

test('a sweep ranks its trials, plots them, and leads to each', async ({ page }) => {
  const id = await submit('search', 'sed "s/RESULT/$rate/" metrics >"$LOG_DIR/evaluation-metrics.txt"', {
    records: [{ step: 1, loss: 9 }, { step: 2, loss: 'RESULT' }],
    sweep: { method: 'grid', metric: 'loss', goal: 'minimize', space: { rate: [1, 0.01], tag: ['<b>'] } },
  });
  await finish(id);
  await page.goto(`/ui/jobs/${id}`);
  await expect(page.getByRole('table', { name: 'Leader board' }).getByRole('row'))
    .toHaveText(['TriallossStepStateratetag', 'Trial 2 · best0.012Completed0.01<b>', 'Trial 112Completed1<b>']);
  for (const name of ['loss by step, 4 points', 'loss by rate, 2 trials', 'loss by tag, 2 trials']) {
    await expect(page.getByRole('img', { name })).toBeVisible();
  }
  const places = (canvas) => window.Chart.getChart(canvas).getSortedVisibleDatasetMetas()
    .flatMap(({ data }) => data.map((point) => point.getProps(['x']).x));
  const [best, other] = await page.getByRole('img', { name: 'loss by rate' }).evaluate(places);
  expect(best).toBeLessThan(other);
  await expectAccessible(page);

  await link(page, 'Trial 1').click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('search/1');
  await link(page, 'A trial of this sweep').click();
  await link(page, 'Run the best again').click();
  await expect(page.getByRole('textbox', { name: /manifest/i })).toHaveValue(/rate: 0.01/);
});
