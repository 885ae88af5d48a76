function force_matching_spm(trials)
% Time SPM on the healthy force-matching trial. Prints the median seconds and the peak force.
time = 0:31;

agent = struct('f', {@(x, v, p) v - x / 4, []}, 'g', {@(x, v, p) [x(1); x(1) + x(2)], []}, ...
               'x', {[0; 0], []}, 'v', {[0; 0], [0; 0]}, 'W', {exp(4), []}, 'V', {[], exp([6; 0])}, ...
               'ph', {@(x, v, h, m) (8 - h * tanh(v(1) + x(1))) * [1; 1], []}, 'hE', {6, []});
agent(1).E = struct('n', 4, 'd', 2, 's', 0.5, 'method', struct('x', 1, 'v', 1, 'h', 0, 'g', 0));

% SPM always draws noise, so the world's is made negligible.
world = struct('f', {@(x, c, a, p) tanh(a) - x / 4, []}, 'g', {@(x, c, a, p) [x; x + c], []}, ...
               'x', {0, []}, 'v', {[0; 0], 0}, 'a', {[], 0}, 'W', {exp(32), []}, 'V', exp(32), 'U', {[1 0], []});
world(1).E = struct('n', 4, 'd', 2);

trial = struct('M', agent, 'G', world, 'C', 0 * time, 'U', [exp(-(time - 15) .^ 2 / 16); 0 * time]);
seconds = zeros(1, trials);
for index = 1:trials
    started = tic;
    result = spm_ALAP(trial);
    seconds(index) = toc(started);
end
printf('\n%.6f %.6f\n', median(seconds), full(max(result.pU.x{1})));
end
