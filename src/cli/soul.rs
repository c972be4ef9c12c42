//! `soul`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Subcommand, ValueEnum};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::input::read_text;
use super::output::Output;
use super::{Context, Options, soul_text};
use crate::domain::error::{Error, Result, without_values};
use crate::domain::soul::issue::{self, IssueRequest};
use crate::domain::soul::review::{self, ReviewRequest};
use crate::engine::soul::arena::{self, ArenaRequest};
use crate::engine::soul::evolve::{self, Pass, Passed};
use crate::engine::soul::observe::{self, Session};
use crate::engine::soul::versions::{self, Target};
use crate::engine::soul::{automatic, recipes, state, to_yaml};

const MOST_ARGUMENT_BYTES: u64 = 4 << 20;

/// An option that takes JSON also takes @FILE, or - for standard input
#[derive(Subcommand)]
pub enum Command {
    /// Show the matrices, why they moved, what waits for approval, and the profile
    Show {
        /// Print the matrices, their buffers and their moves as YAML
        #[arg(long)]
        yaml: bool,
    },
    /// Print the facets as YAML, newest first
    Facets,
    /// Take the facet of a stored conversation
    ExtractFacets(Session),
    /// Store a facet from your own observations
    ExtractSessionFacets {
        #[command(flatten)]
        session: Session,
        /// A list of {dimension, value, confidence, evidence}
        #[arg(long, value_name = "JSON")]
        facets: String,
    },
    /// Bring new facets to the matrices
    UpdateMatrix,
    /// List the changes that a pass would make, with their evidence
    EvolveProposals,
    /// Make the profile again
    SynthesizeProfile,
    /// Make the profile again if a value has moved
    EvolveSoul,
    /// Change the recipes as the facets ask
    EvolveRecipes,
    /// Serve the drift that waits for approval
    Approve,
    /// Turn down the drift that waits for approval
    Decline,
    /// Compare the current profile with proposals. It only suggests
    EvolveArenaLoop {
        /// A label for the runs
        #[arg(long)]
        task: String,
        /// The text to compare with, or @FILE. By default, the profile that is served
        #[arg(long, value_name = "TEXT")]
        current_profile: Option<String>,
        /// A list of {id, dimension, new_value} or {id, profile}
        #[arg(long, value_name = "JSON")]
        proposals: String,
        /// The metrics of `current` and of each proposal, by id. With none, the proposals are replayed
        #[arg(long, value_name = "JSON", default_value = "{}")]
        metrics: String,
    },
    /// List the snapshots, newest first
    ListVersions {
        #[arg(long, default_value = "all")]
        target: Target,
    },
    /// Show what a snapshot changed, or how it differs from another
    Diff {
        version_tag: String,
        #[arg(long, value_name = "TAG")]
        from: Option<String>,
    },
    /// Restore a snapshot, as a new one. v0_soul and v0_recipe are the start
    Rollback {
        #[arg(required_unless_present = "version_tag", conflicts_with = "version_tag")]
        tag: Option<String>,
        /// The same, as an option
        #[arg(long, value_name = "TAG")]
        version_tag: Option<String>,
    },
    /// Print the recipes as YAML
    Recipes,
    /// Add a recipe from a YAML file, or replace the one with its name
    SaveRecipe { file: PathBuf },
    /// Say whether the night and `learn` may observe by themselves
    Automatic { switch: Switch },
    /// Validate the rows of a clinical review, and set their close gates
    ClinicalOrganismReview {
        #[arg(long)]
        review_scope: String,
        /// A list of objects with body_part, technical_surface, tissue_class, maturity, current_pain, evidence,
        /// disposition and owner
        #[arg(long, value_name = "JSON")]
        surfaces: String,
        #[arg(long, value_name = "JSON", default_value = "[]")]
        evidence_sources: String,
    },
    /// Draft an issue for the repository that a finding belongs to. It creates nothing
    RouteIssueDraft {
        /// {tags, category, evidence, impact, suggested_direction}
        #[arg(long, value_name = "JSON")]
        finding: String,
        #[arg(long, value_name = "OWNER/NAME")]
        project_repo: String,
        #[arg(long, value_name = "OWNER/NAME")]
        skill_system_repo: String,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

fn text(argument: &str) -> Result<String> {
    let file = argument.strip_prefix('@').or((argument == "-").then_some(argument));
    file.map_or(Ok(argument.into()), |file| read_text(Path::new(file), MOST_ARGUMENT_BYTES))
}

fn parsed<T: DeserializeOwned>(option: &str, argument: &str) -> Result<T> {
    serde_json::from_str(&text(argument)?)
        .map_err(|error| Error::invalid(format!("--{option} cannot be read: {}", without_values(&error))))
}

/// What is blocked was refused, so the exit code is 1.
fn print(output: &Output, result: &impl Serialize, text: impl FnOnce(&Value) -> String) -> Result<ExitCode> {
    let result = json!(result);
    output
        .print(&result, text)
        .map(|()| if result["status"] == "blocked" { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Command {
    pub(super) async fn run(self, options: &Options, output: &Output) -> Result<ExitCode> {
        match self {
            Self::ClinicalOrganismReview { review_scope, surfaces, evidence_sources } => {
                let (surfaces, evidence_sources) =
                    (parsed("surfaces", &surfaces)?, parsed("evidence-sources", &evidence_sources)?);
                print(output, &review::review(ReviewRequest { review_scope, surfaces, evidence_sources })?, to_yaml)
            }
            Self::RouteIssueDraft { finding, project_repo, skill_system_repo } => {
                let draft = issue::route(IssueRequest {
                    finding: parsed("finding", &finding)?,
                    project_repo,
                    skill_system_repo,
                })?;
                print(output, &draft, |_| draft.draft_command.clone())
            }
            other => other.run_stored(&options.known_context(output.clone()).await?).await,
        }
    }

    async fn run_stored(self, Context { engine, user, output }: &Context) -> Result<ExitCode> {
        let user = *user;
        let passed = |mut passed: Passed| {
            passed.profile_path = passed.profile_path.map(|path| engine.home.join(path).display().to_string());
            print(output, &passed, |_| soul_text::passed(&passed))
        };
        match self {
            Self::Show { yaml: as_yaml } => {
                let soul = state::show(engine, user).await?;
                print(output, &soul, |all| if as_yaml { to_yaml(all) } else { soul_text::soul(&soul) })
            }
            Self::Facets => print(output, &state::list_facets(engine, user).await?, to_yaml),
            Self::ExtractFacets(session) => {
                let extracted = observe::extract(engine, user, &session).await?;
                print(output, &extracted, |_| soul_text::extracted(&extracted, to_yaml(&extracted.facet)))
            }
            Self::ExtractSessionFacets { session, facets } => {
                let supplied = observe::supply(engine, user, &session, &parsed::<Vec<_>>("facets", &facets)?).await?;
                print(output, &supplied, |_| soul_text::supplied(&supplied, to_yaml(&supplied.extracted.facet)))
            }
            Self::UpdateMatrix => print(output, &observe::update_matrix(engine, user).await?, to_yaml),
            Self::EvolveProposals => {
                let plan = evolve::proposals(engine, user).await?;
                print(output, &plan, |_| soul_text::changes(&plan.proposals) + &plan.reason)
            }
            Self::SynthesizeProfile => passed(evolve::pass(engine, user, Pass::Synthesise).await?),
            Self::EvolveSoul => passed(evolve::pass(engine, user, Pass::Soul).await?),
            Self::EvolveRecipes => passed(evolve::pass(engine, user, Pass::Recipes).await?),
            Self::Approve => passed(evolve::decide(engine, user, true).await?),
            Self::Decline => passed(evolve::decide(engine, user, false).await?),
            Self::EvolveArenaLoop { task, current_profile, proposals, metrics } => {
                let (current_profile, proposals) =
                    (current_profile.as_deref().map(text).transpose()?, parsed("proposals", &proposals)?);
                print(
                    output,
                    &arena::run(
                        engine,
                        user,
                        ArenaRequest { task, current_profile, proposals, metrics: parsed("metrics", &metrics)? },
                    )
                    .await?,
                    to_yaml,
                )
            }
            Self::ListVersions { target } => {
                let listed = versions::list(engine, user, target).await?;
                print(output, &listed, |_| soul_text::versions(&listed.versions))
            }
            Self::Diff { version_tag, from } => {
                let diff = versions::diff(engine, user, from.as_deref(), &version_tag).await?;
                print(output, &diff, |_| diff.diff.clone())
            }
            Self::Rollback { tag, version_tag } => {
                let restored = versions::roll_back(engine, user, &tag.or(version_tag).unwrap_or_default()).await?;
                print(output, &restored, |_| {
                    format!("Restored {}, as {}.", restored.restored_from, restored.version_tag)
                })
            }
            Self::Recipes => print(output, &recipes::list(engine, user).await?, to_yaml),
            Self::SaveRecipe { file } => {
                let recipe = recipes::save(engine, user, &read_text(&file, MOST_ARGUMENT_BYTES)?).await?;
                print(output, &recipe, |_| format!("Saved {}.", recipe.name))
            }
            Self::Automatic { switch } => {
                automatic::set_automatic(engine, user, switch == Switch::On).await?;
                let text = if switch == Switch::On {
                    "Conversations are observed by themselves."
                } else {
                    "Conversations are observed only when you ask."
                };
                print(output, &json!({"on": switch == Switch::On}), |_| text.into())
            }
            Self::ClinicalOrganismReview { .. } | Self::RouteIssueDraft { .. } => {
                unreachable!("these need no database")
            }
        }
    }
}
