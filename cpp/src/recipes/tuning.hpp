// Every constant that the recipes' stages are set by, and why it has its value. There are three
// kinds:
//
//   Cost.   It bounds time or memory, and a larger value would change little else.
//   Guard.  It keeps arithmetic, or a test of significance, sound.
//   Tuned.  It was chosen by test scores. Those of the guarded mean move bench/bench_quality.py,
//   and
//           the others bench/bench_blend_quality.py; bench/bench_unfriendly.py holds both to do no
//           harm.
#pragma once

#include <cstddef>

namespace ensel::tuning {

// Time limits. Cost: rough seconds for each value, of the work that a limit cannot cut short.

inline constexpr double kSecondsToStart = 2e-9;  ///< Checking and copying, before a first pick.
inline constexpr double kSecondsToCalibrate = 25e-9;  ///< Fitting and applying each model's map.

// Putting models on the target's scale.

/// Cost. A scale has two or three parameters, which these rows settle,
inline constexpr size_t kRowsForScale = 2'000;
/// or these cells, of many columns,
inline constexpr size_t kCellsForScale = 32'000;
inline constexpr size_t kFewestRowsForScale = 200;  ///< but (guard) never fewer rows than this.
/// Cost. Their sample then fits the cache, however many the models are.
inline constexpr size_t kModelsReadTogether = 64;
/// Tuned. Probabilities are mapped only if that saves this share of their log loss,
inline constexpr double kMiscalibratedShare = 0.02;
/// and (guard) this much log-likelihood, which chance gives once in 400 times.
inline constexpr double kClearScaleGain = 6;
/// Guard. A slope within this factor of 1 shows logits, or that probabilities are such.
inline constexpr double kLogitSlope = 3;
/// Guard. At least this share of logits lie outside 0 to 1, so that later rows that all lie within
/// are not logits.
inline constexpr double kLogitsOutside = 0.25;
/// Guard, in log-likelihood: what a curve or another reading must gain, as for two more parameters.
inline constexpr double kLeadOfCurve = 2;
/// Guard. It keeps a model that separates the classes to a slope of about 10 for each deviation.
inline constexpr double kScalePrecision = 0.01;
/// Guard. Training with class weights moves log-odds by about once the log of the rates.
inline constexpr double kRatePrecision = 1;
/// Cost. Newton's method stops at this gain in log-likelihood, or after so many steps.
inline constexpr double kLeastScaleStep = 0.05;
inline constexpr int kMostScaleSteps = 25;
/// Guard. The classes' counts differ only if their variance is this many times Poisson's.
inline constexpr double kRateNoise = 1.5;
/// Guard. Nearer to 1 than this, float32 has no probability.
inline constexpr double kLeastOfFloat32 = 1e-7;
/// Guard. Even the coarsest model's 0 counts as no more than this.
inline constexpr double kMostLeastProbability = 0.05;
/// Tuned. Values are mapped only if their root error is this many times the map's, which is errors
/// about 1.4 times as large; a smaller bias may not last.
inline constexpr double kOffScale = 1.2;
/// Guard. So many standard errors of that ratio are added to it.
inline constexpr double kClearOffScale = 1;
/// Guard. Of two lines that are as good, the simpler extrapolates better.
inline constexpr double kLeadOfFreerScale = 1.01;
/// Tuned. A curve hides from the correction what a line keeps, so it must be far better.
inline constexpr double kLeadOfValueCurve = 1.2;
/// Guard. The share of values at either end that cannot move a line.
inline constexpr double kWinsorized = 0.005;
/// Cost. A curve through 25 quantiles is within the rows' noise of any smooth one.
inline constexpr int kKnotsASide = 12;
/// Guard. A curve goes on for so many times its range, so that a member in other units still shows.
inline constexpr double kCurveReach = 1000;

// Skill.

/// Cost. A sign's agreement is then known to under 2%.
inline constexpr size_t kSkillCells = 4'000;
inline constexpr size_t kRowsForMedian = 64;     ///< Cost. Any cut near the middle serves.
inline constexpr size_t kFewestSkillRows = 500;  ///< Guard, for rows of very many columns.
/// Guard, in standard errors. No model goes unless another's skill is beyond any doubt,
inline constexpr double kClearSkill = 8;
/// and then noise passes about one time in 400.
inline constexpr double kSomeSkill = 3;

// The guarded mean of `auto_select`, whose pool and bags `blend` shares.

/// Cost. A mean has a few dozen weights at most, and these rows settle them.
inline constexpr size_t kRowsForAutoSelect = 100'000;
/// Cost. In `blend` the correction makes up for what more rows would tell.
inline constexpr size_t kRowsForSelectedMean = 30'000;
/// Tuned. Up to here the guards are at full strength; then they fade as the standard error does.
inline constexpr size_t kFewRows = 1'000;
/// Tuned. From here a smooth metric is its own best guide, and resampling rows gains nothing.
inline constexpr size_t kManyRows = 20'000;
/// The steps of a plain selection, which are AutoGluon's. A bag takes as many at full strength,
inline constexpr size_t kPlainSteps = 25;
/// and (cost) at most this many as the guards fade.
inline constexpr size_t kMostSteps = 100;
/// Tuned. The worst share of the models that is pruned at full strength: they only offer noise to
/// fit.
inline constexpr double kPrunedShare = 0.5;
/// Tuned. In a small library even a weak model may be the only one of its kind.
inline constexpr size_t kSmallestPool = 12;
/// Tuned. Up to here a bag has every model, since few have a substitute. Beyond it a bag's share
/// falls as the cube root of the pool, so that a bag still grows with the pool,
inline constexpr double kWholePool = 64;
/// down to this share, below which a bag too often lacks all the best models.
inline constexpr double kSmallestShare = 0.3;
/// Cost. Bags that each hold more of the pool than this would all pick alike, so one is run.
inline constexpr double kLargestBagShare = 0.9;
/// Cost. The bags' own noise is then a fifth of one bag's.
inline constexpr double kBags = 24;
/// Cost. A user's function is called for every candidate at every step.
inline constexpr size_t kPoolForFunction = 40;
inline constexpr size_t kBagsForFunction = 8;
/// Guard. A model with this many times the pool's median loss has wild rows, which a resample can
/// miss.
inline constexpr double kWildRatio = 3;
/// Guard. Pruning that raises a plain selection's loss by this ratio has lost a model that cancels
/// a bias.
inline constexpr double kPruningHarm = 1.1;
/// Tuned. A mean whose log-odds need a larger stretch than this is selected again, as stretched.
inline constexpr double kTimidSlope = 1.2;
/// Cost. The second round's stretch is nearly the last one.
inline constexpr int kStretchRounds = 2;
/// Tuned. Of a mean's log loss without calibrators to with them: only shifted odds cost as much.
inline constexpr double kMiscalibrated = 1.3;
/// Guard, in standard errors, for one component to stand alone.
inline constexpr double kLeadOverMean = 2;

// The bagged mean of `blend`.

/// Tuned. The correction makes up for what more rows would tell.
inline constexpr size_t kCellsForMean = 8'000;
/// Cost. Of many models or classes, it reads about this many values.
inline constexpr size_t kValuesForMean = 4'000'000;
/// Cost. The Hessian grows as the square of the pool.
inline constexpr size_t kLargestPool = 1000;
/// Cost. After two steps of Newton's method, the quadratic is near the loss around every bag's
/// mean.
inline constexpr int kMeanRounds = 2;
/// Cost. The bags' own noise is then under a fifth of one bag's.
inline constexpr size_t kBagPairs = 16;
/// Tuned. Its correction brings weak models back, so its mean prunes more than `auto_select` does,
inline constexpr double kBlendPrunedShare = 0.65;
/// and its bags lack some models from a pool of this size on.
inline constexpr double kBlendWholePool = 32;
/// Guard. Bags that have this many times the best model's loss lack a model that has no substitute.
inline constexpr double kLackOfBest = 1.3;
/// Tuned. Insurance against drift may cost this share of the fitted rows' loss, in the mean and
/// again in the correction.
inline constexpr double kMostPremium = 0.04;
/// Guard. A class that every model missed would otherwise be all of the curvature.
inline constexpr double kLeastMixedProbability = 1e-4;

// Sparsifying.

/// Tuned. A member with less weight than this is not worth serving.
inline constexpr double kLightShare = 0.01;
/// Tuned. A sparse mean of as many is within the bags' own noise of the full one.
inline constexpr size_t kMostSparseMembers = 24;
/// Cost. They give weights in steps of about `kLightShare`.
inline constexpr size_t kSparseSteps = 80;
/// Cost. The target is the mean itself, which has no noise, so few rows settle it.
inline constexpr size_t kRowsToSparsify = 4'000;

// The correction's frame.

/// Cost. Units and scales have a few parameters each, which these cells settle.
inline constexpr size_t kCellsForFrame = 4'000;
/// Tuned. The heaviest members, whose disagreement is measured. Lighter ones add mostly noise to
/// it.
inline constexpr size_t kMostTopMembers = 8;
/// Tuned. The holds to choose from, in units: nearly the median, a trimmed mean, and wild values
/// alone.
inline constexpr double kTightestHold = 1;
inline constexpr double kMiddleHold = 3;
inline constexpr double kWidestHold = 10;
/// Guard. A tighter hold may cost the loss of this many rows,
inline constexpr double kHoldPremiumRows = 1;
/// and (tuned) this share of the loss where nothing lasts.
inline constexpr double kHoldPremiumForDrift = 0.2;
/// Tuned. Levels that span this factor, from the lower quartile to the top, are read by their logs.
inline constexpr double kRatioForLogLevel = 5;
/// Guard. Under a deviance a prediction near 0 costs without bound, so it stays above this share of
/// the mean.
inline constexpr double kLeastShareForDeviance = 0.5;
/// Tuned. The power of the metric's own weights that rows get, and (guard) the rows that get half
/// of it.
inline constexpr double kMostWeightPower = 0.8;
inline constexpr double kRowsForHalfPower = 150;
/// Tuned. No row weighs less than this share of the mean, so that small rows are not paid for
/// large.
inline constexpr double kLeastShareOfWeight = 0.1;
/// Guard. A relative error is divided by at least this share of its row's unit.
inline constexpr double kLeastLevel = 0.01;
/// Tuned. Pinball loss has no curvature, so its corner is rounded within this many units.
inline constexpr double kCornerRounding = 0.3;
/// Tuned. A probability counts as at least this, so that a model's exact 0 is no wild value,
inline constexpr double kMostLeastInCorrection = 1e-4;
/// or as the rarer class's rate over this, so that the probabilities that matter to it stay apart.
inline constexpr double kRateOverLeast = 200;
/// Tuned. Among many classes it is less again by this factor, as their long tail adds up.
inline constexpr double kLeastOfManyClasses = 100;

// The correction.

/// Guard. Its test needs a few rows in each of its runs.
inline constexpr size_t kFewestRowsToCorrect = 40;
/// Cost. The fit's time grows as the square of this.
inline constexpr size_t kMostCandidates = 64;
/// Tuned. Only so many models' weights may vary with the circumstances; more gain under 0.1%.
inline constexpr size_t kMostRichModels = 16;
/// Cost. With more classes no weight varies, and the fit reads at most `kMostCells`.
inline constexpr size_t kMostClassesForDetail = 32;
inline constexpr size_t kMostCells = 1'000'000;
/// Guard. With fewer rows for each of many classes, a fit of its own is mostly noise.
inline constexpr size_t kRowsForOwnShift = 100;
/// Guard. Up to here, that noise costs `fit_weights` too little to depart from its plain
/// definition.
inline constexpr size_t kMostClassesFittedFreely = 10;
/// Cost. A plain linear fit chooses the candidates among as many.
inline constexpr size_t kMostPrefiltered = 256;
/// Tuned. With fewer rows that choice would overfit.
inline constexpr size_t kFewestRowsToPrefilter = 5'000;
/// Cost. That fit has one coefficient a model, and these cells settle them.
inline constexpr size_t kCellsToPrefilter = 40'000;
/// Cost. The features may take 128 MB, however small the predictions are.
inline constexpr size_t kFloatsAllowed = size_t{32} << 20;
/// Tuned. To be worth serving, a model must lower the loss by this share of it,
inline constexpr double kLeastShareOfLoss = 5e-5;
/// and by this much log-likelihood.
inline constexpr double kLeastGain = 0.05;
/// Tuned. The first guesses at the coefficients' sizes, in units; marginal likelihood moves them.
inline constexpr double kCommonGuess = 0.03;
inline constexpr double kModelGuess = 0.15;
/// Tuned. A mean of probabilities is often too timid, by a good part of its spread.
inline constexpr double kLevelGuess = 0.4;
/// Guard. A shift goes no further than in all but this share of the fitted cells, at either end.
inline constexpr double kClippedShare = 0.01;
/// Guard. Under caps, the weights' sum is held this many times as firmly as all the weights
/// together.
inline constexpr double kSumPenalty = 10;

// Decisions.

/// Cost. Expected counts from as many cells have next to no noise.
inline constexpr size_t kRowsForDecisions = 50'000;
/// Cost. The metric is flat around its best power, so steps of an eighth lose nothing.
inline constexpr int kDecisionPowers = 8;

// The members' stand-ins and slopes.

/// Cost. A stand-in's error is then within 2% of the least,
inline constexpr size_t kCellsForMembers = 1'000;
/// or within 7%, in `select`, which is timed in microseconds.
inline constexpr size_t kCellsForSelectedMembers = 256;
inline constexpr size_t kFewestRowsForMembers = 256;  ///< Guard, for a few columns.
/// Guard. Rows count less for the slopes if the members lie this many times as far apart as usual.
inline constexpr double kUsualDistance = 2;
/// Guard. Near twins keep their shares of the mean, in place of huge opposite slopes.
inline constexpr double kSlopeRidge = 1e-4;

// The fallback.

/// Cost. Harm that so many rows cannot show is slight.
inline constexpr size_t kRowsForFallback = 16'000;
/// Cost. A standard error from as many parts is known to about 18%.
inline constexpr size_t kJackknifeParts = 16;
/// Cost. Each is a selection.
inline constexpr size_t kRivalFolds = 4;
/// Guard, in standard errors: the lead that a rival needs on its own rows,
inline constexpr double kClearLead = 2;
/// and then across folds, which cost it a quarter of its rows while the recipe keeps all.
inline constexpr double kLeadAcrossFolds = 1;
/// Guard. A few wild rows can double a loss, and yet leave the difference within one standard
/// error.
inline constexpr double kClearRatio = 1.05;

}  // namespace ensel::tuning
