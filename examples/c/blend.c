/* Fit an ensemble to three models' held-out predictions, apply it to a new row, and save it.
 * Python's ensel.load reads the same file. */
#include <ensel/ensel.h>
#include <stdio.h>
#include <stdlib.h>

static void check(ensel_status status) {
  if (status == ENSEL_OK) return;
  fprintf(stderr, "ensel: %s\n", ensel_last_error());
  exit(EXIT_FAILURE);
}

int main(void) {
  const char* names[] = {"tree", "net", "coin"};
  const double held_out[5][3] = {/* Each model's P(class 1), for each row. */
                                 {0.5, 0.1, 0.5},
                                 {0.9, 0.5, 0.5},
                                 {0.1, 0.4, 0.5},
                                 {0.6, 0.9, 0.5},
                                 {0.9, 0.7, 0.5}};
  const int32_t labels[] = {0, 1, 0, 1, 1};
  const ensel_targets targets = {.struct_size = sizeof targets, .n_rows = 5, .labels = labels};
  const double row[] = {0.8, 0.6, 0.5};
  ensel_predictions *library, *new_rows;
  ensel_metric* metric;
  ensel_ensemble* ensemble;
  const ensel_ensemble_info* info;
  double blended;

  check(ensel_predictions_create(held_out, ENSEL_FLOAT64, ENSEL_ROWS_FIRST, 5, 3, 1, names,
                                 &library));
  check(ensel_metric_create("brier", NULL, &metric));
  check(ensel_auto_select(library, &targets, metric, 1, NULL, &ensemble));
  check(ensel_ensemble_describe(ensemble, &info));
  for (size_t i = 0; i < info->n_members; ++i) {
    printf("%s: %g\n", names[info->members[i]], info->weights[info->members[i]]);
  }

  check(ensel_predictions_create(row, ENSEL_FLOAT64, ENSEL_ROWS_FIRST, 1, 3, 1, NULL, &new_rows));
  check(ensel_ensemble_predict(ensemble, new_rows, 0, &blended, 1));
  printf("new row: %g\n", blended);
  check(ensel_ensemble_save(ensemble, "ensemble.json"));

  ensel_predictions_free(new_rows);
  ensel_predictions_free(library);
  ensel_metric_free(metric);
  ensel_ensemble_free(ensemble);
}
